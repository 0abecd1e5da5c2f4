import { O_RDWR, POLLERR, POLLHUP, POLLIN, POLLOUT } from '../../base/constants.ts';
import { EAGAIN, EINVAL, ENOTCONN, EPIPE, type Errno } from '../../base/errno.ts';
import { type Inode, S_IFSOCK } from '../../fs/inode.ts';
import { OpenFile } from '../files/open-file.ts';
import type { Kernel } from '../kernel.ts';
import type { Process } from '../process/process.ts';
import { WaitQueue } from '../wait-queue.ts';
import { type Address, AF_UNIX, type Family } from './address.ts';
import { SocketOptions } from './options.ts';
import { POLLRDHUP, type Stream } from './stream.ts';

/** The connections that wait to be accepted. */
export interface Backlog {
  limit: number;
  readonly waiting: Stream[];
}

/** A stream socket. It is new, listening (with a backlog) or connected (with a stream). */
export class Socket extends OpenFile {
  options = new SocketOptions();
  /** What it has been bound to. */
  address: Address | undefined;
  backlog: Backlog | undefined;
  stream: Stream | undefined;
  /** The outcome of a connect that did not wait, until it has been asked for. */
  outcome: Errno | 0 | undefined;
  readonly #changed = new WaitQueue();
  #inode: Inode | undefined;

  constructor(
    readonly kernel: Kernel,
    readonly family: Family,
    flags: number,
  ) {
    super(flags | O_RDWR);
  }

  get inode(): Inode {
    this.#inode ??= this.kernel.anonymousInode(S_IFSOCK | 0o777, {});
    return this.#inode;
  }

  override get changed(): WaitQueue {
    return this.stream?.changed ?? this.#changed;
  }

  override get available(): number | Errno {
    return this.backlog ? EINVAL : (this.stream?.inbox.length ?? 0);
  }

  takeError(): Errno | 0 {
    if (this.stream) return this.stream.takeError();
    const error = this.outcome ?? 0;
    this.outcome = undefined;
    return error;
  }

  override read(_reader: Process, target: Uint8Array, at: number, count: number, peek = false): number | Errno {
    if (this.stream) return this.stream.read(target, at, count, peek);
    return this.family === AF_UNIX ? EINVAL : this.takeError() || ENOTCONN;
  }

  override write(_writer: Process, source: Uint8Array, at: number, count: number): number | Errno {
    if (this.stream) return this.stream.write(source, at, count);
    return this.family === AF_UNIX ? ENOTCONN : this.takeError() || EPIPE;
  }

  override wait(process: Process, reading: boolean, queue = this.changed): Errno {
    const timeoutMs = this.options.timeoutMs(reading);
    if (timeoutMs === 0) return process.block(queue);
    const deadline = process.deadlineAfter(timeoutMs);
    return this.kernel.clock.monotonic() >= deadline ? EAGAIN : process.block(queue, deadline);
  }

  override poll(): number {
    if (this.stream) return this.stream.poll();
    if (this.backlog) return this.backlog.waiting.length > 0 ? POLLIN : 0;
    return POLLOUT | POLLHUP | (this.outcome ? POLLIN | POLLRDHUP | POLLERR : 0);
  }

  stopListening(): void {
    for (const stream of this.backlog?.waiting ?? []) stream.close(true);
    this.backlog = undefined;
    this.#changed.wakeAll();
  }

  protected override close(): void {
    this.stopListening();
    this.stream?.close(this.family !== AF_UNIX && this.options.resetsOnClose);
  }
}

import { O_RDWR, POLLERR, POLLHUP, POLLIN, POLLOUT } from '../../base/constants.ts';
import { EINVAL, ENOTCONN, EPIPE, type Errno } from '../../base/errno.ts';
import { type Inode, S_IFSOCK } from '../../fs/inode.ts';
import { anonymousIn, type Caller, type FileServices, OpenFile } from '../files/open-file.ts';
import type { Fields, Saved } from '../state/saved.ts';
import { WaitQueue } from '../wait-queue.ts';
import {
  type Address,
  AF_UNIX,
  addressIn,
  type Family,
  type InetAddress,
  isV4,
  shownTo,
  unnamed,
  V6_ANY,
} from './address.ts';
import { Option, SocketOptions } from './options.ts';
import { POLLRDHUP, SocketStream } from './stream.ts';

/** The connections that wait to be accepted. */
export interface Backlog {
  limit: number;
  /** What its connections get as their `owner`. */
  readonly owner: readonly number[];
  readonly waiting: SocketStream[];
}

/** A stream socket, unless it is a DatagramSocket. It is new, listening (with a backlog) or connected (with a stream). */
export class Socket extends OpenFile {
  options = new SocketOptions();
  /** What it has been bound to. */
  address: Address | undefined;
  backlog: Backlog | undefined;
  stream: SocketStream | undefined;
  /** The outcome of a connect that did not wait, until it has been asked for. */
  outcome: Errno | 0 | undefined;
  readonly #changed = new WaitQueue();
  #inode: Inode | undefined;

  constructor(
    readonly kernel: FileServices,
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

  get localAddress(): Address {
    return this.stream?.address ?? this.address ?? unnamed(this.family);
  }

  get peerAddress(): Address | undefined {
    const { stream } = this;
    return stream && !stream.wasReset ? shownTo(this.family, stream.peer.address) : undefined;
  }

  /** Whether its own address lets it send to a host of that version of IP. */
  speaks(host: bigint): boolean {
    const own = this.localAddress as InetAddress;
    if (own.host !== V6_ANY) return isV4(own.host) === isV4(host);
    return !(isV4(host) && this.options.isOn(Option.onlyV6));
  }

  /** Those who waited for the socket go on to wait for its stream. */
  attach(stream: SocketStream): void {
    this.stream = stream;
    this.#changed.wakeAll();
  }

  takeError(): Errno | 0 {
    if (this.stream) return this.stream.takeError();
    const error = this.outcome ?? 0;
    this.outcome = undefined;
    return error;
  }

  override read(_reader: Caller, target: Uint8Array, at: number, count: number, peek = false): number | Errno {
    if (this.stream) return this.stream.read(target, at, count, peek);
    return this.family === AF_UNIX ? EINVAL : this.takeError() || ENOTCONN;
  }

  override write(_writer: Caller, source: Uint8Array, at: number, count: number): number | Errno {
    if (this.stream) return this.stream.write(source, at, count);
    return this.family === AF_UNIX ? ENOTCONN : this.takeError() || EPIPE;
  }

  override timeoutMs(reading: boolean): number {
    return this.options.timeoutMs(reading);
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

  override save(): Fields {
    const { family, address, backlog, stream, outcome } = this;
    const own = { inode: this.#inode, options: this.options.save(), waiting: this.#changed.save() };
    return { ...super.save(), family, address, backlog, stream, outcome, ...own };
  }

  override revive(saved: Saved, kernel: FileServices): void {
    const backlog = saved.recordIfAny('backlog');
    super.revive(saved, kernel);
    this.options = SocketOptions.from(this.family, saved.records('options'));
    this.backlog = backlog && {
      limit: backlog.word('limit'),
      owner: backlog.words('owner'),
      waiting: backlog.objects('waiting', SocketStream),
    };
    this.stream = saved.objectIfAny('stream', SocketStream);
    if (saved.has('address')) this.address = addressIn(saved.record('address'));
    if (saved.has('outcome')) this.outcome = saved.errno('outcome');
    if (saved.has('inode')) this.#inode = anonymousIn(saved);
    this.#changed.revive(saved, 'waiting');
  }
}

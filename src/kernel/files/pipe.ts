import { NO_BYTES } from '../../base/bytes.ts';
import { O_RDONLY, O_WRONLY, POLLERR, POLLHUP, POLLIN, POLLOUT } from '../../base/constants.ts';
import { countIn, EAGAIN, ENFILE, EPIPE, type Errno } from '../../base/errno.ts';
import type { Credentials } from '../../fs/credentials.ts';
import { type Inode, S_IFIFO } from '../../fs/inode.ts';
import { credentialsIn } from '../state/credentials.ts';
import type { Fields, Saved } from '../state/saved.ts';
import { WaitQueue } from '../wait-queue.ts';
import { ByteRing, RING_BYTES } from './byte-ring.ts';
import { anonymousIn, type Caller, type FileServices, type KernelVirtual, OpenFile } from './open-file.ts';

/** pipe(7): writes up to this size never interleave. */
export const PIPE_BUF = 4096;

export interface PipeServices extends FileServices {
  /** The FIFOs that are open, by inode number. */
  readonly fifos: Map<number, Pipe>;
}

/** What pipes, FIFOs and a job's streams to and from the host have in common: ends, counted. */
export abstract class Conduit {
  readonly changed = new WaitQueue();
  readers = 0;
  writers = 0;
  /** What a read gives once all has been read and no writer is left. */
  ending: Errno | 0 = 0;
  /** How often each end has been opened, so that an open of a FIFO can tell that its partner came and went. */
  readerOpens = 0;
  writerOpens = 0;
  /** Who made it, if not the sandbox's user. */
  owner: Credentials | undefined;
  #inode: Inode | undefined;

  constructor(
    readonly kernel: FileServices,
    /** Set for a FIFO. */
    readonly named?: Inode,
  ) {}

  get inode(): Inode {
    if (this.named) return this.kernel.volume.current(this.named);
    this.#inode ??= this.kernel.anonymousInode(S_IFIFO | 0o600, this.#virtual, this.owner);
    return this.#inode;
  }

  abstract get buffered(): number;
  abstract get hasRoom(): boolean;
  abstract take(target: Uint8Array, at: number, count: number): number;
  abstract put(source: Uint8Array, at: number, count: number): number | Errno;

  /** A copy of all that is buffered. */
  peek(): Uint8Array {
    return NO_BYTES;
  }

  /** How many of the next `limit` bytes can be taken without passing `delimiter`. One always can. */
  lineLength(_delimiter: number, _limit: number): number {
    return 1;
  }

  open(flags: number): ConduitEnd {
    return new ConduitEnd(flags, this);
  }

  /** Through /proc. An O_PATH descriptor can lead here after the last end has closed. */
  protected reopen(flags: number): ConduitEnd | Errno {
    return this.open(flags);
  }

  /** Called after an end has closed. */
  endClosed(): void {
    this.changed.wakeAll();
  }

  save(): Fields {
    const { named, owner, readerOpens, writerOpens } = this;
    return { named, inode: this.#inode, owner, readerOpens, writerOpens, waiting: this.changed.save() };
  }

  /** Its ends count themselves. */
  revive(saved: Saved): void {
    if (saved.has('inode')) this.#inode = Object.assign(anonymousIn(saved), { virtual: this.#virtual });
    if (saved.has('owner')) this.owner = credentialsIn(saved.record('owner'));
    this.changed.revive(saved, 'waiting');
    saved.later('linked', () => {
      this.readerOpens = saved.int('readerOpens');
      this.writerOpens = saved.int('writerOpens');
    });
  }

  get #virtual(): KernelVirtual {
    return { open: (flags) => this.reopen(flags) };
  }
}

export class ConduitEnd extends OpenFile {
  /** A FIFO that was opened without waiting does not hang up before its first writer. */
  #writerOpensSeen: number;

  constructor(
    flags: number,
    readonly conduit: Conduit,
  ) {
    super(flags);
    this.#writerOpensSeen = conduit.named && conduit.writers === 0 ? conduit.writerOpens : -1;
    conduit.readers += Number(this.readable);
    conduit.readerOpens += Number(this.readable);
    conduit.writers += Number(this.writable);
    conduit.writerOpens += Number(this.writable);
    conduit.changed.wakeAll();
  }

  get inode(): Inode {
    return this.conduit.inode;
  }

  override get changed(): WaitQueue {
    return this.conduit.changed;
  }

  override get available(): number {
    return this.conduit.buffered;
  }

  override read(_reader: Caller, target: Uint8Array, at: number, count: number): number | Errno {
    const { conduit } = this;
    if (conduit.buffered === 0) return conduit.writers > 0 ? EAGAIN : conduit.ending;
    const wasFull = !conduit.hasRoom;
    const read = conduit.take(target, at, count);
    if (conduit.hasRoom) conduit.changed.wakeAll(wasFull ? POLLOUT : 0);
    return read;
  }

  override write(_writer: Caller, source: Uint8Array, at: number, count: number): number | Errno {
    const { conduit } = this;
    if (conduit.readers === 0) return EPIPE;
    const written = conduit.put(source, at, count);
    if (countIn(written) > 0) conduit.changed.wakeAll(POLLIN);
    return written;
  }

  override poll(): number {
    const { conduit } = this;
    const hungUp = conduit.writers === 0 && conduit.writerOpens !== this.#writerOpensSeen;
    const forReader = (conduit.buffered > 0 ? POLLIN : 0) | (hungUp ? POLLHUP : 0);
    const forWriter = (conduit.hasRoom ? POLLOUT : 0) | (conduit.readers === 0 ? POLLERR : 0);
    return (this.readable ? forReader : 0) | (this.writable ? forWriter : 0);
  }

  protected override close(): void {
    this.conduit.readers -= Number(this.readable);
    this.conduit.writers -= Number(this.writable);
    this.conduit.endClosed();
  }

  override save(): Fields {
    return { ...super.save(), conduit: this.conduit, writerOpensSeen: this.#writerOpensSeen };
  }

  override revive(saved: Saved, kernel: FileServices): void {
    super.revive(saved, kernel);
    this.#writerOpensSeen = saved.int('writerOpensSeen', -1);
  }
}

export class Pipe extends Conduit {
  declare readonly kernel: PipeServices;
  readonly #ring = new ByteRing();

  /** Fails if the sandbox has no memory for a full pipe. */
  static create(kernel: PipeServices, named?: Inode): Pipe | undefined {
    if (!kernel.memory.reserve(RING_BYTES)) return undefined;
    const pipe = new Pipe(kernel, named);
    if (named) {
      kernel.volume.hold(named);
      kernel.fifos.set(named.ino, pipe);
    }
    return pipe;
  }

  get buffered(): number {
    return this.#ring.length;
  }

  get hasRoom(): boolean {
    return this.#ring.free >= PIPE_BUF;
  }

  ends(flags: number): [reading: ConduitEnd, writing: ConduitEnd] {
    return [this.open(flags | O_RDONLY), this.open(flags | O_WRONLY)];
  }

  protected override reopen(flags: number): ConduitEnd | Errno {
    return this.readers + this.writers > 0 || this.kernel.memory.reserve(RING_BYTES) ? this.open(flags) : ENFILE;
  }

  take(target: Uint8Array, at: number, count: number): number {
    return this.#ring.shift(target, at, count);
  }

  put(source: Uint8Array, at: number, count: number): number | Errno {
    return this.#ring.free < Math.min(count, PIPE_BUF) ? EAGAIN : this.#ring.push(source, at, count);
  }

  override peek(): Uint8Array {
    const bytes = new Uint8Array(this.#ring.length);
    this.#ring.peek(bytes, 0, bytes.length);
    return bytes;
  }

  override lineLength(delimiter: number, limit: number): number {
    return this.#ring.indexOf(delimiter, limit) + 1 || limit;
  }

  override endClosed(): void {
    super.endClosed();
    if (this.readers + this.writers > 0) return;
    this.#ring.clear();
    this.kernel.memory.release(RING_BYTES);
    if (!this.named) return;
    this.kernel.fifos.delete(this.named.ino);
    this.kernel.volume.release(this.named);
  }

  override save(): Fields {
    return { ...super.save(), bytes: this.#ring.save() };
  }

  override revive(saved: Saved): void {
    super.revive(saved);
    this.#ring.revive(saved.bytes('bytes'));
  }
}

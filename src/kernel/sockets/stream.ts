import { POLLERR, POLLHUP, POLLIN, POLLOUT } from '../../base/constants.ts';
import { EAGAIN, ECONNRESET, EPIPE, type Errno } from '../../base/errno.ts';
import { RING_BYTES } from '../files/byte-ring.ts';
import type { MemoryAccount } from '../limits.ts';
import { checkRoom, type Fields, type Saved } from '../state/saved.ts';
import { WaitQueue } from '../wait-queue.ts';
import { type Address, AF_UNIX } from './address.ts';
import { SocketBuffer } from './buffer.ts';
import { Parcels } from './parcels.ts';

export const POLLRDHUP = 0x2000;

/** One end of a connection. Where TCP and AF_UNIX differ on Linux, it follows the family of its address. */
export class SocketStream {
  readonly changed = new WaitQueue();
  peer!: SocketStream;
  closed = false;
  /** TCP's reset has ended the connection. */
  wasReset = false;
  /** Absent until an open file is sent to it. */
  parcels: Parcels | undefined;
  /** For AF_UNIX: the pid, user and group of whoever connected or listened at this end. */
  owner: readonly number[] | undefined;
  #readShut = false;
  #writeShut = false;
  #error: Errno | 0 = 0;

  /** Fails if the sandbox has no memory for their buffers. */
  static pair(memory: MemoryAccount, first: Address, second: Address): [SocketStream, SocketStream] | undefined {
    if (!memory.reserve(2 * RING_BYTES)) return undefined;
    const [one, other] = [first, second].map((address) => new SocketStream(address, new SocketBuffer(memory)));
    one.peer = other;
    other.peer = one;
    return [one, other];
  }

  /** Its inbox's first ring must have been reserved. */
  constructor(
    readonly address: Address,
    readonly inbox: SocketBuffer,
  ) {}

  /** No more bytes are to come than those in the inbox. */
  get inputEnded(): boolean {
    return this.#readShut;
  }

  /** An error is reported once. */
  takeError(): Errno | 0 {
    const error = this.#error;
    this.#error = 0;
    return error;
  }

  read(target: Uint8Array, at: number, count: number, peek = false): number | Errno {
    const { inbox } = this;
    if (inbox.length === 0) return this.#error === ECONNRESET ? this.takeError() : this.#readShut ? 0 : EAGAIN;
    if (peek) return inbox.peek(target, at, count);
    // As on Linux, a read takes no more than one parcel.
    const read = inbox.shift(target, at, Math.min(count, this.parcels?.first?.end ?? count));
    this.parcels?.advance(read);
    if (inbox.hasRoom) this.peer.changed.wakeAll(POLLOUT);
    return read;
  }

  write(source: Uint8Array, at: number, count: number): number | Errno {
    const { peer } = this;
    if (this.#writeShut) return (this.wasReset && this.takeError()) || EPIPE;
    if (peer.closed) {
      // TCP learns that nobody is there only from the answer to what it sends.
      this.#reset();
      return count;
    }
    const written = peer.inbox.push(source, at, count);
    if (written === 0) return EAGAIN;
    peer.changed.wakeAll(POLLIN);
    return written;
  }

  poll(): number {
    return (
      (this.inbox.length > 0 ? POLLIN : 0) |
      (this.#readShut ? POLLIN | POLLRDHUP : 0) |
      (this.#writeShut || this.peer.closed || this.peer.inbox.hasRoom ? POLLOUT : 0) |
      (this.#readShut && this.#writeShut ? POLLHUP : 0) |
      (this.#error ? POLLERR : 0)
    );
  }

  shutdown(reading: boolean, writing: boolean): void {
    const { peer } = this;
    this.#readShut ||= reading;
    this.#writeShut ||= writing;
    peer.#readShut ||= writing;
    peer.#writeShut ||= reading && this.address.family === AF_UNIX;
    this.changed.wakeAll();
    peer.changed.wakeAll();
  }

  /** The peer sees a reset if `abort` is set, or if bytes were left unread. */
  close(abort = false): void {
    const { peer, inbox } = this;
    if (this.closed) return;
    this.closed = true;
    if (abort || inbox.length > 0) {
      if (this.address.family === AF_UNIX) peer.#error = ECONNRESET;
      else peer.#reset();
    }
    this.parcels?.advance(inbox.length);
    inbox.dispose();
    this.shutdown(true, true);
  }

  save(): Fields {
    const { address, peer, closed, wasReset } = this;
    const state = { readShut: this.#readShut, writeShut: this.#writeShut, error: this.#error };
    const contents = { inbox: this.inbox.save(), parcels: this.parcels?.save(), owner: this.owner };
    return { address, peer, closed, wasReset, ...state, ...contents, waiting: this.changed.save() };
  }

  revive(saved: Saved): void {
    this.peer = saved.object('peer', SocketStream);
    this.closed = saved.flag('closed');
    this.wasReset = saved.flag('wasReset');
    this.#readShut = saved.flag('readShut');
    this.#writeShut = saved.flag('writeShut');
    this.#error = saved.errno('error');
    this.changed.revive(saved, 'waiting');
    if (saved.has('owner')) this.owner = saved.words('owner');
    if (this.closed) return;
    checkRoom(this.inbox.memory.reserve(RING_BYTES));
    this.inbox.revive(saved, 'inbox');
    if (!saved.has('parcels')) return;
    this.parcels = new Parcels();
    this.parcels.revive(saved, 'parcels');
  }

  #reset(): void {
    this.#error = this.#readShut ? EPIPE : ECONNRESET;
    this.wasReset = this.#readShut = this.#writeShut = true;
    this.changed.wakeAll();
  }
}

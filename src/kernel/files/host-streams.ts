import { concatBytes, copyBytes } from '../../base/bytes.ts';
import { EAGAIN, EPIPE, type Errno } from '../../base/errno.ts';
import type { Fields, Saved } from '../state/saved.ts';
import { RING_BYTES } from './byte-ring.ts';
import type { FileServices } from './open-file.ts';
import { Conduit } from './pipe.ts';

/** A host that writes a byte at a time must wait too. */
const MAX_CHUNKS = 1024;

/** A pipe whose writer is the host. It takes all that it is given; the host keeps to `hasRoom`. */
export class HostInput extends Conduit {
  #chunks: Uint8Array[] = [];
  #consumed = 0;
  #buffered = 0;
  #ended = false;
  override writers = 1;

  get buffered(): number {
    return this.#buffered;
  }

  get hasRoom(): boolean {
    return this.#buffered < 4 * RING_BYTES && this.#chunks.length < MAX_CHUNKS;
  }

  get accepting(): boolean {
    return !this.#ended && this.readers > 0;
  }

  /** `bytes` must not change afterwards. */
  feed(bytes: Uint8Array): void {
    if (bytes.length === 0 || this.#ended) return;
    this.#chunks.push(bytes);
    this.#count(bytes.length);
    this.changed.wakeAll();
  }

  /** With a failure, readers get that in place of the end of the file. */
  end(failure: Errno | 0 = 0): void {
    if (this.#ended) return;
    this.writers--;
    this.ending = failure;
    this.#ended = true;
    this.changed.wakeAll();
  }

  take(target: Uint8Array, at: number, wanted: number): number {
    let done = 0;
    while (done < wanted && this.#chunks.length > 0) {
      const chunk = this.#chunks[0];
      const count = Math.min(wanted - done, chunk.length - this.#consumed);
      copyBytes(chunk, this.#consumed, target, at + done, count);
      done += count;
      this.#consumed += count;
      if (this.#consumed < chunk.length) break;
      this.#chunks.shift();
      this.#consumed = 0;
    }
    this.#count(-done);
    return done;
  }

  override peek(): Uint8Array {
    return concatBytes(this.#chunks).slice(this.#consumed);
  }

  override lineLength(delimiter: number, limit: number): number {
    const next = this.#chunks[0].subarray(this.#consumed, this.#consumed + limit);
    return next.indexOf(delimiter) + 1 || next.length;
  }

  put(source: Uint8Array, at: number, wanted: number): number | Errno {
    if (!this.hasRoom) return EAGAIN;
    const count = Math.min(wanted, RING_BYTES);
    this.#chunks.push(source.slice(at, at + count));
    this.#count(count);
    return count;
  }

  override endClosed(): void {
    if (this.readers === 0) {
      this.#chunks = [];
      this.#consumed = 0;
      this.#count(-this.#buffered);
    }
    super.endClosed();
  }

  override save(): Fields {
    const unread = this.#chunks.map((chunk, at) => chunk.subarray(at === 0 ? this.#consumed : 0));
    return { ...super.save(), unread, ended: this.#ended, ending: this.ending };
  }

  override revive(saved: Saved): void {
    super.revive(saved);
    for (const chunk of saved.list('unread', (chunks, at) => chunks.bytes(at))) this.feed(chunk);
    if (saved.flag('ended')) this.end(saved.errno('ending'));
  }

  /** Input is never refused or dropped, but it leaves less memory for everything else. */
  #count(bytes: number): void {
    this.#buffered += bytes;
    this.kernel.memory.add(bytes);
  }
}

export interface OutputReceiver {
  /** The bytes are only lent. */
  receive(source: Uint8Array, at: number, count: number): void;
  ended(): void;
}

/** For an output whose reader has gone, or has yet to claim it. */
export const NO_RECEIVER: OutputReceiver = { receive(): void {}, ended(): void {} };

/** A pipe whose reader is the host. Writes are handed over at once, which keeps the order between two streams. */
export class HostOutput extends Conduit {
  override readers = 1;
  readonly buffered = 0;
  #hungUp = false;
  /** Whether writers go on without credit, because the whole sandbox waits for the host in their place. */
  overdraws: (() => boolean) | undefined;

  constructor(
    kernel: FileServices,
    public receiver: OutputReceiver,
    /** How much more the host will take. */
    private credit: number,
  ) {
    super(kernel);
  }

  get hasRoom(): boolean {
    return this.credit > 0 || this.overdrawn;
  }

  get overdrawn(): boolean {
    return this.credit <= 0 && !this.#hungUp && this.overdraws?.() === true;
  }

  grant(bytes: number): void {
    this.setCredit(this.credit + bytes);
  }

  setCredit(bytes: number): void {
    this.credit = bytes;
    this.changed.wakeAll();
  }

  /** The host has stopped reading, so writers get SIGPIPE. */
  hangUp(): void {
    this.readers -= Number(!this.#hungUp);
    this.#hungUp = true;
    this.changed.wakeAll();
  }

  take(): number {
    return 0;
  }

  put(source: Uint8Array, at: number, wanted: number): number | Errno {
    if (this.#hungUp) return EPIPE;
    if (!this.hasRoom) return EAGAIN;
    const count = Math.min(wanted, 4 * RING_BYTES);
    this.send(source, at, count);
    return count;
  }

  /** Goes ahead even without credit. */
  send(source: Uint8Array, at: number, count: number): void {
    this.credit -= count;
    this.receiver.receive(source, at, count);
  }

  override endClosed(): void {
    super.endClosed();
    if (this.writers > 0) return;
    this.hangUp();
    this.receiver.ended();
  }

  override save(): Fields {
    return { ...super.save(), credit: this.credit, hungUp: this.#hungUp };
  }

  override revive(saved: Saved): void {
    super.revive(saved);
    if (saved.flag('hungUp')) this.hangUp();
  }
}

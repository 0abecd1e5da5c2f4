import { copyBytes } from '../../base/bytes.ts';

export const RING_BYTES = 65536;
const MAX_SPARES = 32;

/** An empty ring holds no buffer. Only what was written can be read, so buffers may pass between sandboxes. */
const spares: Uint8Array[] = [];

export class ByteRing {
  length = 0;
  #buffer: Uint8Array | undefined;
  #start = 0;

  get free(): number {
    return RING_BYTES - this.length;
  }

  push(source: Uint8Array, at: number, wanted: number): number {
    const count = Math.min(wanted, this.free);
    if (count === 0) return 0;
    this.#buffer ??= spares.pop() ?? new Uint8Array(RING_BYTES);
    const end = (this.#start + this.length) % RING_BYTES;
    const first = Math.min(count, RING_BYTES - end);
    copyBytes(source, at, this.#buffer, end, first);
    if (first < count) copyBytes(source, at + first, this.#buffer, 0, count - first);
    this.length += count;
    return count;
  }

  peek(target: Uint8Array, at: number, wanted: number): number {
    if (!this.#buffer) return 0;
    const count = Math.min(wanted, this.length);
    const first = Math.min(count, RING_BYTES - this.#start);
    copyBytes(this.#buffer, this.#start, target, at, first);
    if (first < count) copyBytes(this.#buffer, 0, target, at + first, count - first);
    return count;
  }

  /** How far into the first `limit` bytes `byte` first stands, or -1. */
  indexOf(byte: number, limit: number): number {
    const buffer = this.#buffer as Uint8Array;
    const count = Math.min(limit, this.length);
    for (let at = 0; at < count; at++) if (buffer[(this.#start + at) % RING_BYTES] === byte) return at;
    return -1;
  }

  shift(target: Uint8Array, at: number, wanted: number): number {
    const count = this.peek(target, at, wanted);
    this.#start = (this.#start + count) % RING_BYTES;
    this.length -= count;
    if (this.length === 0) this.clear();
    return count;
  }

  clear(): void {
    if (this.#buffer && spares.length < MAX_SPARES) spares.push(this.#buffer);
    this.#buffer = undefined;
    this.#start = this.length = 0;
  }

  save(): Uint8Array {
    const bytes = new Uint8Array(this.length);
    this.peek(bytes, 0, bytes.length);
    return bytes;
  }

  revive(bytes: Uint8Array): void {
    this.push(bytes, 0, bytes.length);
  }
}

import { ByteRing, RING_BYTES } from '../files/byte-ring.ts';
import type { MemoryAccount } from '../limits.ts';
import { checkRoom, type Saved } from '../state/saved.ts';

const MAX_RINGS = 4;
export const SOCKET_BUFFER_BYTES = MAX_RINGS * RING_BYTES;

/** Bytes on their way in one direction. Its owner has reserved the first ring; it grows while memory allows. */
export class SocketBuffer {
  length = 0;
  readonly #rings = [new ByteRing()];

  constructor(readonly memory: MemoryAccount) {}

  get capacity(): number {
    return this.#rings.length * RING_BYTES;
  }

  get hasRoom(): boolean {
    const rings = this.#rings;
    const mayGrow = rings.length < MAX_RINGS && this.memory.hasRoomFor(RING_BYTES);
    return mayGrow || rings[rings.length - 1].free > 0;
  }

  push(source: Uint8Array, at: number, count: number): number {
    const rings = this.#rings;
    let done = rings[rings.length - 1].push(source, at, count);
    while (done < count && rings.length < MAX_RINGS && this.memory.reserve(RING_BYTES)) {
      const ring = new ByteRing();
      rings.push(ring);
      done += ring.push(source, at + done, count - done);
    }
    this.length += done;
    return done;
  }

  peek(target: Uint8Array, at: number, count: number): number {
    return this.#rings.reduce((done, ring) => done + ring.peek(target, at + done, count - done), 0);
  }

  shift(target: Uint8Array, at: number, count: number): number {
    const rings = this.#rings;
    let done = rings[0].shift(target, at, count);
    while (rings[0].length === 0 && rings.length > 1) {
      rings.shift();
      this.memory.release(RING_BYTES);
      done += rings[0].shift(target, at + done, count - done);
    }
    this.length -= done;
    return done;
  }

  /** Gives back all its memory. */
  dispose(): void {
    for (const ring of this.#rings) ring.clear();
    this.memory.release(this.capacity);
    this.length = 0;
  }

  save(): Uint8Array[] {
    return this.#rings.map((ring) => ring.save());
  }

  revive(saved: Saved, key: string): void {
    for (const [at, bytes] of saved.list(key, (rings, index) => rings.bytes(index)).entries()) {
      if (at > 0) checkRoom(this.#rings.push(new ByteRing()) <= MAX_RINGS && this.memory.reserve(RING_BYTES));
      this.#rings[at].revive(bytes);
      this.length += this.#rings[at].length;
    }
  }
}

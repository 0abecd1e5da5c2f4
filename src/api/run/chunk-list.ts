import { concatBytes } from '../../base/bytes.ts';

const JOIN_EVERY = 256;
const SMALL_BYTES = 1024;

/** Bytes in the order of their arrival. Runs of tiny chunks are joined, since each costs far more than its bytes. */
export class ChunkList {
  bytes = 0;
  #chunks: Uint8Array[] = [];
  #smallRun = 0;

  push(chunk: Uint8Array): void {
    this.bytes += chunk.length;
    this.#chunks.push(chunk);
    this.#smallRun = chunk.length < SMALL_BYTES ? this.#smallRun + 1 : 0;
    if (this.#smallRun < JOIN_EVERY) return;
    this.#chunks.push(concatBytes(this.#chunks.splice(-JOIN_EVERY)));
    this.#smallRun = 0;
  }

  shift(): Uint8Array | undefined {
    const chunk = this.#chunks.shift();
    this.bytes -= chunk?.length ?? 0;
    this.#smallRun = Math.min(this.#smallRun, this.#chunks.length);
    return chunk;
  }

  takeAll(): Uint8Array {
    return concatBytes(this.take());
  }

  take(): Uint8Array[] {
    this.bytes = this.#smallRun = 0;
    return this.#chunks.splice(0);
  }
}

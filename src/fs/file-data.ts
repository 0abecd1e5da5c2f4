import { copyBytes } from '../base/bytes.ts';

/** The unit of copy-on-write and of holes. An append touches one chunk, however long the file is. */
export const CHUNK_BYTES = 256 * 1024;
export const MAX_FILE_BYTES = 2 ** 44;

/** Bytes at an offset. They lie within one chunk. */
export type Piece = readonly [offset: number, bytes: Uint8Array];

export const chunkAt = (offset: number): number => Math.floor(offset / CHUNK_BYTES);

/** A regular file's contents. Whatever no chunk covers reads as zeros. */
export class FileData {
  size = 0;
  /** Most files have only this chunk. The others are in a map, in which holes take no room. */
  #first: Uint8Array | undefined;
  #later: Map<number, Uint8Array> | undefined;
  /** The chunks that nothing else refers to. */
  #ownsFirst = false;
  #owned: Set<number> | undefined;

  /** Contents that refer to `bytes`, which must never change. */
  static of(bytes: Uint8Array): FileData {
    const data = new FileData();
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) data.adopt([at, bytes.subarray(at, at + CHUNK_BYTES)]);
    return data;
  }

  /** The size without the holes. */
  get storedBytes(): number {
    const last = chunkAt(this.size);
    return this.#chunkCount * CHUNK_BYTES - (this.#chunk(last) ? (last + 1) * CHUNK_BYTES - this.size : 0);
  }

  /** What `storedBytes` would be after a write, or with a `count` of zero after growing to `offset`. */
  storedBytesAfter(offset: number, count: number): number {
    const size = Math.max(this.size, offset + count);
    const last = chunkAt(size);
    let chunks = this.#chunkCount;
    let hasLast = this.#chunk(last) !== undefined;
    for (let index = chunkAt(offset); count > 0 && index * CHUNK_BYTES < offset + count; index++) {
      if (!this.#chunk(index)) chunks++;
      hasLast ||= index === last;
    }
    return chunks * CHUNK_BYTES - (hasLast ? (last + 1) * CHUNK_BYTES - size : 0);
  }

  /** A copy that shares the chunks. The original must not change afterwards. */
  clone(): FileData {
    const copy = new FileData();
    copy.size = this.size;
    copy.#first = this.#first;
    copy.#later = this.#later && new Map(this.#later);
    return copy;
  }

  read(offset: number, target: Uint8Array, at: number, wanted: number): number {
    const count = Math.max(0, Math.min(wanted, this.size - offset));
    for (let done = 0; done < count; ) {
      const index = chunkAt(offset + done);
      const within = offset + done - index * CHUNK_BYTES;
      const step = Math.min(count - done, CHUNK_BYTES - within);
      const chunk = this.#chunk(index);
      const present = chunk ? Math.max(0, Math.min(step, chunk.length - within)) : 0;
      if (chunk) copyBytes(chunk, within, target, at + done, present);
      if (present < step) target.fill(0, at + done + present, at + done + step);
      done += step;
    }
    return count;
  }

  toBytes(): Uint8Array {
    const bytes = new Uint8Array(this.size);
    this.read(0, bytes, 0, this.size);
    return bytes;
  }

  write(offset: number, source: Uint8Array, at: number, count: number): void {
    for (let done = 0; done < count; ) {
      const index = chunkAt(offset + done);
      const within = offset + done - index * CHUNK_BYTES;
      const step = Math.min(count - done, CHUNK_BYTES - within);
      copyBytes(source, at + done, this.#writable(index, within + step), within, step);
      done += step;
    }
    if (count > 0) this.size = Math.max(this.size, offset + count);
  }

  /** Writes a piece, without a copy where it is a whole chunk. Its bytes must never change. */
  adopt([offset, bytes]: Piece): void {
    const index = chunkAt(offset);
    if (offset !== index * CHUNK_BYTES || this.#chunk(index)) {
      this.write(offset, bytes, 0, bytes.length);
      return;
    }
    this.#put(index, bytes, false);
    this.size = Math.max(this.size, offset + bytes.length);
  }

  resize(size: number): void {
    if (size < this.size) {
      const kept = Math.ceil(size / CHUNK_BYTES);
      if (kept === 0) this.#first = undefined;
      if (this.#later && kept * CHUNK_BYTES < this.size)
        for (const index of this.#later.keys())
          if (index >= kept && this.#later.delete(index)) this.#owned?.delete(index);
      const last = chunkAt(size);
      const cut = this.#chunk(last)?.slice(0, size - last * CHUNK_BYTES);
      if (cut) this.#put(last, cut, true);
    }
    this.size = size;
  }

  /** The chunks that are not holes, in order. */
  chunkIndexes(): number[] {
    const later = this.#later ? [...this.#later.keys()].sort((a, b) => a - b) : [];
    return this.#first ? [0, ...later] : later;
  }

  /** A view of a chunk from `from` bytes in, if it is still there. */
  piece(index: number, from = 0): Piece | undefined {
    const start = index * CHUNK_BYTES;
    const bytes = this.#chunk(index)?.subarray(from, this.size - start);
    return bytes?.length ? [start + from, bytes] : undefined;
  }

  /** The first offset from `offset` on that is data or, with `hole`, is not. The end of the file counts as a hole. */
  seek(offset: number, hole: boolean): number {
    let index = chunkAt(offset);
    if (hole) while (this.#chunk(index)) index++;
    else if (!this.#chunk(index)) index = this.chunkIndexes().find((later) => later > index) ?? Infinity;
    return Math.min(this.size, Math.max(offset, index * CHUNK_BYTES));
  }

  #writable(index: number, length: number): Uint8Array {
    const chunk = this.#chunk(index);
    if (chunk && (index === 0 ? this.#ownsFirst : this.#owned?.has(index)) && chunk.length >= length) return chunk;
    const followsData = index > 0 && this.#chunk(index - 1) !== undefined;
    const held = chunk?.length ?? 0;
    const capacity = followsData ? CHUNK_BYTES : length <= held ? held : Math.max(length, 2 * held);
    const fresh = new Uint8Array(Math.min(CHUNK_BYTES, capacity));
    if (chunk) fresh.set(chunk);
    this.#put(index, fresh, true);
    return fresh;
  }

  get #chunkCount(): number {
    return (this.#first ? 1 : 0) + (this.#later?.size ?? 0);
  }

  #chunk(index: number): Uint8Array | undefined {
    return index === 0 ? this.#first : this.#later?.get(index);
  }

  #put(index: number, chunk: Uint8Array, owned: boolean): void {
    if (index === 0) {
      this.#first = chunk;
      this.#ownsFirst = owned;
      return;
    }
    this.#later = (this.#later ?? new Map()).set(index, chunk);
    if (owned) this.#owned = (this.#owned ?? new Set<number>()).add(index);
    else this.#owned?.delete(index);
  }
}

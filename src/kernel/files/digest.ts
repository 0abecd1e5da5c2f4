import { concatBytes } from '../../base/bytes.ts';
import { O_RDWR } from '../../base/constants.ts';
import { EINVAL, EIO, type Errno } from '../../base/errno.ts';
import type { Inode } from '../../fs/inode.ts';
import type { MemoryAccount } from '../limits.ts';
import type { Fields, Saved } from '../state/saved.ts';
import { type Caller, OpenFile } from './open-file.ts';

/** A longer write would hold the slot for too long. */
const MAX_WRITE_BYTES = 1024 * 1024;
const BYTES_PER_FUEL = 4;
const MAX_KEPT_BYTES = 4 * 1024 * 1024;
const BYTES_PER_PIECE = 128;

export interface Hash {
  update(bytes: Uint8Array): unknown;
  digest(): Uint8Array;
}

/** The platform's own hashes, which use instructions that wasm lacks. Gives nothing for one that it does not have. */
export type CreateHash = (algorithm: string) => Hash | undefined;

/** Works as an AF_ALG socket does on Linux: writes are hashed, and one read gives the digest. */
export class DigestFile extends OpenFile {
  #hash: Hash | undefined;
  /** A hash cannot be saved, but what it was fed can, while that is little. */
  #fed: Uint8Array[] | undefined = [];

  constructor(
    readonly inode: Inode,
    readonly memory: MemoryAccount,
    readonly algorithm: string,
    hash: Hash | undefined,
  ) {
    super(O_RDWR);
    this.#hash = hash;
  }

  override write(writer: Caller, source: Uint8Array, at: number, count: number): number | Errno {
    if (count > MAX_WRITE_BYTES) return EINVAL;
    if (!this.#hash) return EIO;
    this.#feed(this.#hash, source.subarray(at, at + count));
    writer.charge(Math.ceil(count / BYTES_PER_FUEL));
    return count;
  }

  override read(_reader: Caller, target: Uint8Array, at: number, count: number): number | Errno {
    if (!this.#hash) return EIO;
    const digest = this.#hash.digest().subarray(0, count);
    this.#hash = undefined;
    target.set(digest, at);
    return digest.length;
  }

  override save(): Fields {
    const { inode, algorithm } = this;
    return { inode, algorithm, fed: this.#hash && this.#fed && concatBytes(this.#fed) };
  }

  override revive(saved: Saved): void {
    if (this.#hash && saved.has('fed')) this.#feed(this.#hash, saved.bytes('fed'));
    else this.#hash = undefined;
  }

  #feed(hash: Hash, bytes: Uint8Array): void {
    hash.update(bytes);
    const cost = bytes.length + BYTES_PER_PIECE;
    if (this.#fed && this.heldBytes + cost <= MAX_KEPT_BYTES && this.holdMemory(this.memory, cost))
      this.#fed.push(bytes.slice());
    else this.#fed = undefined;
  }
}

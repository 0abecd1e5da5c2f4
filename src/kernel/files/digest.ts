import { O_RDWR } from '../../base/constants.ts';
import { EINVAL, EIO, type Errno } from '../../base/errno.ts';
import type { Inode } from '../../fs/inode.ts';
import type { Fields } from '../state/saved.ts';
import { type Caller, OpenFile } from './open-file.ts';

/** A longer write would hold the slot for too long. */
const MAX_WRITE_BYTES = 1024 * 1024;
const BYTES_PER_FUEL = 4;

export interface Hash {
  update(bytes: Uint8Array): unknown;
  digest(): Uint8Array;
}

/** The platform's own hashes, which use instructions that wasm lacks. Gives nothing for one that it does not have. */
export type CreateHash = (algorithm: string) => Hash | undefined;

/** Works as an AF_ALG socket does on Linux: writes are hashed, and one read gives the digest. */
export class DigestFile extends OpenFile {
  #hash: Hash | undefined;

  constructor(
    readonly inode: Inode,
    hash?: Hash,
  ) {
    super(O_RDWR);
    this.#hash = hash;
  }

  override write(writer: Caller, source: Uint8Array, at: number, count: number): number | Errno {
    if (count > MAX_WRITE_BYTES) return EINVAL;
    if (!this.#hash) return EIO;
    this.#hash.update(source.subarray(at, at + count));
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

  /** A hash cannot be saved. In a copy this gives EIO, and the program starts again by itself. */
  override save(): Fields {
    return { inode: this.inode };
  }
}

import { copyBytes, NO_BYTES } from '../../base/bytes.ts';
import { SEEK_DATA, SEEK_END, SEEK_HOLE, SEEK_SET } from '../../base/constants.ts';
import { EINVAL, ENOENT, ENOMEM, ENXIO, type Errno } from '../../base/errno.ts';
import type { Inode } from '../../fs/inode.ts';
import { RegularFile } from '../files/volume-file.ts';
import type { Kernel } from '../kernel.ts';
import type { Process } from '../process/process.ts';
import { BLOCK_LENGTH } from './read-ahead.ts';

/** Reads a mounted file block by block, without taking it into the sandbox. It follows the file if a writer does that. */
export class MountedFile extends RegularFile {
  #block = NO_BYTES;
  #blockStart = 0;
  #epoch: number;

  /** The first block comes with the opening, which so reports the host's errors. */
  static open(opener: Process, inode: Inode, flags: number): MountedFile | Errno {
    const first = opener.kernel.sources.mounts.read(opener, inode, 0);
    if (typeof first === 'number') return first;
    if (!opener.kernel.memory.reserve(first.bytes.length)) return ENOMEM;
    const file = new MountedFile(flags, opener.kernel, inode);
    file.#block = first.bytes;
    return file;
  }

  private constructor(
    flags: number,
    readonly kernel: Kernel,
    inode: Inode,
  ) {
    super(flags, kernel.volume, inode);
    this.#epoch = kernel.sources.mounts.epoch;
  }

  override get available(): number {
    return Math.max(0, this.inode.size - this.offset);
  }

  override read(reader: Process, target: Uint8Array, at: number, wanted: number): number | Errno {
    if (!this.inode.source) return super.read(reader, target, at, wanted);
    // Programs count on a regular file's reads being whole, so one that has to wait halfway goes on from there.
    let done = reader.call?.progress ?? 0;
    while (done < wanted) {
      const position = this.offset + done;
      const failure = this.#reach(reader, position);
      if (failure) {
        reader.continuedCall().progress = done;
        return failure;
      }
      const count = Math.min(wanted - done, this.#blockStart + this.#block.length - position);
      if (count <= 0) break;
      copyBytes(this.#block, position - this.#blockStart, target, at + done, count);
      done += count;
    }
    this.offset += done;
    return done;
  }

  override seek(offset: number, whence: number): number | Errno {
    const { source, size } = this.inode;
    if (!source || whence < SEEK_END) return super.seek(offset, whence);
    if (whence === SEEK_END) return super.seek(size + offset, SEEK_SET);
    if (whence > SEEK_HOLE) return EINVAL;
    return offset < 0 || offset >= size ? ENXIO : super.seek(whence === SEEK_DATA ? offset : size, SEEK_SET);
  }

  protected override close(): void {
    this.kernel.memory.release(this.#block.length);
    super.close();
  }

  /** Makes the block hold `position`, unless that is past the end. In each epoch it looks once whether the file has grown. */
  #reach(reader: Process, position: number): Errno {
    const { mounts } = this.kernel.sources;
    const start = position - (position % BLOCK_LENGTH);
    const sameBlock = start === this.#blockStart;
    if (sameBlock && (position - start < this.#block.length || this.#epoch === mounts.epoch)) return 0;
    const next = mounts.read(reader, this.inode, start);
    // A file that has been removed still ends where it did.
    if (typeof next === 'number' && !(next === ENOENT && position >= this.inode.size)) return next;
    const bytes = typeof next !== 'number' ? next.bytes : sameBlock ? this.#block : NO_BYTES;
    if (!this.kernel.memory.reserve(bytes.length - this.#block.length)) return ENOMEM;
    this.#block = bytes;
    this.#blockStart = start;
    this.#epoch = mounts.epoch;
    return 0;
  }
}

import { ENOSPC, type Errno } from '../../base/errno.ts';
import { Device } from '../../fs/image/system-image.ts';
import type { Inode } from '../../fs/inode.ts';
import type { Random } from '../random.ts';
import type { Fields } from '../state/saved.ts';
import { type Caller, OpenFile } from './open-file.ts';

/** One read of random bytes is kept short, so that it cannot hold the slot. */
const MAX_RANDOM_READ = 1 << 20;

/** null, zero, full and the random devices. */
export class MemoryDevice extends OpenFile {
  constructor(
    flags: number,
    readonly inode: Inode,
    readonly random: Random,
  ) {
    super(flags);
  }

  override read(_reader: Caller, target: Uint8Array, at: number, count: number): number {
    const { rdev } = this.inode;
    if (rdev === Device.null) return 0;
    if (rdev === Device.zero || rdev === Device.full) {
      target.fill(0, at, at + count);
      return count;
    }
    const bytes = target.subarray(at, at + Math.min(count, MAX_RANDOM_READ));
    this.random.fill(bytes);
    return bytes.length;
  }

  override write(_writer: Caller, _source: Uint8Array, _at: number, count: number): number | Errno {
    return this.inode.rdev === Device.full ? ENOSPC : count;
  }

  override seek(): number {
    return 0;
  }

  override save(): Fields {
    return { ...super.save(), inode: this.inode };
  }
}

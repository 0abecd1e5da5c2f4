import { ENOSPC, ENXIO, type Errno } from '../../base/errno.ts';
import { Device } from '../../fs/image/system-image.ts';
import type { Inode } from '../../fs/inode.ts';
import type { Process } from '../process/process.ts';
import { MasterFile } from '../terminal/master-file.ts';
import { OpenFile } from './open-file.ts';

/** One read of random bytes is kept short, so that it cannot hold the slot. */
const MAX_RANDOM_READ = 1 << 20;

/** null, zero, full and the random devices. */
class MemoryDevice extends OpenFile {
  constructor(
    flags: number,
    readonly inode: Inode,
  ) {
    super(flags);
  }

  override read(reader: Process, target: Uint8Array, at: number, count: number): number {
    const { rdev } = this.inode;
    if (rdev === Device.null) return 0;
    if (rdev === Device.zero || rdev === Device.full) {
      target.fill(0, at, at + count);
      return count;
    }
    const bytes = target.subarray(at, at + Math.min(count, MAX_RANDOM_READ));
    reader.kernel.random.fill(bytes);
    return bytes.length;
  }

  override write(_writer: Process, _source: Uint8Array, _at: number, count: number): number | Errno {
    return this.inode.rdev === Device.full ? ENOSPC : count;
  }

  override seek(): number {
    return 0;
  }
}

export function openDevice(opener: Process, inode: Inode, flags: number): OpenFile | Errno {
  if (inode.rdev === Device.ptmx) return MasterFile.open(opener.kernel, flags);
  if (inode.rdev !== Device.tty) return new MemoryDevice(flags, inode);
  return opener.session.terminal?.open(flags) ?? ENXIO;
}

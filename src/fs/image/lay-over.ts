import type { ByteString } from '../../base/bytes.ts';
import { isFixedFolder } from '../copy-up.ts';
import type { Inode } from '../inode.ts';
import { describeWhole, type InodeRecord } from '../journal.ts';
import { FIRST_USER_INO, type Volume } from '../volume.ts';
import { inodeInImage, pathInImage } from './numbering.ts';
import { FIRST_LAZY_INO } from './system-image.ts';

/**
 * A fork of a volume over an image that has other programs and the same lazy folders. The sandbox's own inodes keep their
 * numbers and share their contents. If it has changed a folder that the other image lacks, this gives that one's path.
 * The fork has the orphans too.
 */
export function layOver(volume: Volume, system: Map<number, Inode>): Volume | ByteString {
  const before = volume.system;
  if (system === before) return volume.forkWithOrphans();
  const numbers = new Map<number, number>();
  const here = (ino: number): number => {
    if (ino === 0 || ino >= FIRST_LAZY_INO) return ino;
    if (!numbers.has(ino)) numbers.set(ino, inodeInImage(system, pathInImage(before, ino))?.ino ?? 0);
    return numbers.get(ino) as number;
  };
  const source = volume.forkWithOrphans();
  const copy = source.forkWithOrphans(system);
  const changed: InodeRecord[] = [];
  for (const inode of source.inodes()) {
    const [parent, formerIno] = [here(inode.parent), here(inode.formerIno)];
    if (inode.ino >= FIRST_USER_INO) {
      if (parent !== inode.parent || formerIno !== inode.formerIno)
        Object.assign(copy.edit(inode), { parent, formerIno });
    } else if (isFixedFolder(inode)) {
      const [original, successor] = [before.get(inode.ino) as Inode, system.get(here(inode.ino))];
      const record = describeWhole(inode, original, []);
      const nlink = inode.nlink + (successor?.nlink ?? 0) - original.nlink;
      if (successor?.isDirectory) changed.push({ ...record, ino: successor.ino, parent, nlink });
      else if (record.entries?.some(([, ino]) => ino !== 0)) return pathInImage(before, inode.ino);
    }
  }
  copy.apply({ removed: [], changed, contents: [], nextIno: copy.nextIno });
  copy.usage = copy.recount();
  return copy;
}

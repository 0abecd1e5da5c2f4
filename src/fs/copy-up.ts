import { ENOSPC, type Errno } from '../base/errno.ts';
import { FIRST_LAZY_INO } from './image/system-image.ts';
import type { Inode } from './inode.ts';
import type { Actor } from './locate.ts';
import { FIRST_USER_INO, type Volume } from './volume.ts';

/**
 * Journals, stores and snapshots keep the system image's folders as differences. All else of the image depends on the
 * release, and may not have been loaded by whoever reads them. So it becomes the sandbox's own before it is changed.
 */

/** Whether every holder of the image knows this folder without loading anything. Such a folder cannot be moved. */
export const isFixedFolder = ({ ino, isDirectory }: Inode): boolean => isDirectory && ino < FIRST_LAZY_INO;

/** A folder comes whole, and with those above it that are not fixed. Each is listed after its folder. */
function copiedWith(volume: Volume, inode: Inode): Inode[] {
  let top = inode;
  while (top.nlink > 0 && !isFixedFolder(volume.get(top.parent))) top = volume.get(top.parent);
  const all = [top];
  for (const { entries } of all) for (const ino of entries?.values() ?? []) all.push(volume.get(ino));
  return all;
}

/** Makes an inode fit to be changed. Afterwards `volume.current` gives the copy, if there had to be one. */
export function copyUp(actor: Actor, found: Inode): Errno | 0 {
  if (found.ino >= FIRST_USER_INO || isFixedFolder(found)) return 0;
  const { volume } = actor;
  const inode = volume.current(found);
  if (inode.ino >= FIRST_USER_INO) return 0;
  const unavailable = inode.source ? actor.load(inode) : 0;
  if (unavailable) return unavailable;
  const originals = copiedWith(volume, inode);
  const bytes = originals.reduce((total, { storedBytes }) => total + storedBytes, 0);
  if (!volume.hasRoomFor(originals.length, bytes)) return ENOSPC;
  for (const original of originals) {
    const copy = volume.supersede(original);
    if (copy.nlink === 0) continue;
    const folder = volume.current(volume.get(original.parent));
    volume.setEntry(folder, copy.name, copy.ino);
    copy.parent = folder.ino;
  }
  return 0;
}

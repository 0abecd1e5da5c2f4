import type { ByteString } from '../../base/bytes.ts';
import type { Inode } from '../inode.ts';
import { ROOT_INO } from '../volume.ts';

/** Each system image numbers its inodes in its own way, so they go from one to another by path. */

export function pathInImage(system: ReadonlyMap<number, Inode>, ino: number): ByteString {
  let path = '';
  for (let at = system.get(ino) as Inode; at.ino !== ROOT_INO; at = system.get(at.parent) as Inode)
    path = `/${at.name}${path}`;
  return path || '/';
}

export function inodeInImage(system: ReadonlyMap<number, Inode>, path: ByteString): Inode | undefined {
  let ino = ROOT_INO;
  for (const name of path.split('/')) if (name) ino = system.get(ino)?.entries?.get(name) ?? 0;
  return system.get(ino);
}

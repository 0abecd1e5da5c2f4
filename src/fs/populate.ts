import type { ByteString } from '../base/bytes.ts';
import { EEXIST, EISDIR, ENOENT, ENOTDIR, type Errno, isErrno } from '../base/errno.ts';
import { copyUp } from './copy-up.ts';
import { USERS } from './credentials.ts';
import { FileData } from './file-data.ts';
import type { LoadedEntry } from './image/system-image.ts';
import { type Inode, S_IFDIR, S_IFMT, type Timestamp } from './inode.ts';
import { type Actor, type Location, locate } from './locate.ts';
import { createNode, removeNode } from './names.ts';
import { FIRST_USER_INO, type Volume } from './volume.ts';

export interface Changes {
  readonly permissions: number | undefined;
  readonly time: Timestamp | undefined;
  readonly ownerId: number | undefined;
}

/** Acts for the sandbox's owner, whom permissions do not bind. It does not wait for sources: it writes over them. */
export class Populator implements Actor {
  readonly credentials = USERS.root;

  constructor(
    readonly volume: Volume,
    readonly time: Timestamp,
  ) {}

  now(): Timestamp {
    return this.time;
  }

  charge(): void {}

  load(): Errno | 0 {
    return 0;
  }

  /** Puts an entry below `base`, for the sandbox's user, with the folders on the way. It replaces anything but a folder. */
  put(base: Inode, { path, mode, bytes, target, source, mtime }: LoadedEntry): Inode | Errno {
    const isDirectory = (mode & S_IFMT) === S_IFDIR;
    const location = this.#locateMakingFolders(base, path, isDirectory);
    if (isErrno(location)) return location;
    if (location.inode?.isDirectory) {
      if (!isDirectory) return EISDIR;
      return source ? Object.assign(this.volume.edit(location.inode), { source }) : location.inode;
    }
    if (location.inode && isDirectory) return EEXIST;
    // A program that is replaced by a script should still run.
    const keptBits = location.inode?.data && location.inode.ino < FIRST_USER_INO ? location.inode.mode & 0o111 : 0;
    const refusal = location.inode ? removeNode(this, location, false) : 0;
    const inode = refusal || this.#create({ ...location, inode: undefined }, mode | keptBits, target);
    if (isErrno(inode)) return inode;
    const failure = bytes ? this.volume.replaceContents(inode, FileData.of(bytes)) : 0;
    inode.source = source;
    if (mtime) inode.atime = inode.mtime = mtime;
    return failure || inode;
  }

  change(found: Inode, { permissions, time, ownerId }: Changes): Errno | 0 {
    const refusal = copyUp(this, found);
    if (refusal) return refusal;
    const inode = this.volume.edit(this.volume.current(found));
    if (permissions !== undefined) inode.mode = inode.type | permissions;
    if (time) inode.atime = inode.mtime = time;
    if (ownerId !== undefined) inode.uid = inode.gid = ownerId;
    return 0;
  }

  #create(location: Location, mode: number, target?: ByteString): Inode | Errno {
    const inode = createNode(this, location, mode, target);
    if (!isErrno(inode)) inode.uid = inode.gid = this.volume.ownerId;
    return inode;
  }

  #locateMakingFolders(base: Inode, path: ByteString, followLast: boolean): Location | Errno {
    const location = locate(this, this.volume.current(base), path, followLast ? 'always' : 'never');
    const parentPath = path.replace(/[^/]+\/*$/, '');
    if (location !== ENOENT || parentPath === '') return location;
    const parent = this.#locateMakingFolders(base, parentPath, true);
    if (isErrno(parent)) return parent;
    const made = parent.inode ? ENOTDIR : this.#create(parent, S_IFDIR | 0o755);
    return isErrno(made) ? made : locate(this, this.volume.current(base), path, 'never');
  }
}

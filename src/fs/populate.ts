import type { ByteString } from '../base/bytes.ts';
import { EEXIST, EISDIR, ENOENT, type Errno, isErrno } from '../base/errno.ts';
import { copyUp } from './copy-up.ts';
import { ROOT_ID, USERS } from './credentials.ts';
import { FileData } from './file-data.ts';
import { BUILD_TIME, type LoadedEntry } from './image/system-image.ts';
import { type Inode, S_IFDIR, S_IFMT, type Source, type Timestamp } from './inode.ts';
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

  /** `membersOf` gives those of a system folder that has not been loaded. Without it, a new folder there hides the system's. */
  constructor(
    readonly volume: Volume,
    readonly time: Timestamp,
    readonly membersOf?: (source: Source) => readonly LoadedEntry[],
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
    if (followLast && !isErrno(location) && !location.inode) {
      const count = this.#copySystemFolder(location);
      if (count !== 0) return isErrno(count) ? count : this.#locateMakingFolders(base, path, true);
    }
    const parentPath = path.replace(/[^/]+\/*$/, '');
    if (location !== ENOENT || parentPath === '') return location;
    const parent = this.#locateMakingFolders(base, parentPath, true);
    if (isErrno(parent)) return parent;
    const made = parent.inode ?? this.#create(parent, S_IFDIR | 0o755);
    return isErrno(made) ? made : locate(this, this.volume.current(base), path, 'never');
  }

  /** As a copy-up would, makes what the system has at a name the sandbox's own. Gives the number of inodes. */
  #copySystemFolder({ directory, name }: Location): number | Errno {
    const { source, hidden } = directory;
    if (source?.kind !== 'asset' || hidden?.has(name) || !this.membersOf) return 0;
    const members = this.membersOf(source).filter(({ path }) => path.split('/')[0] === name);
    const system = new Populator(this.volume, BUILD_TIME);
    for (const member of members) {
      const inode = system.put(directory, member);
      if (isErrno(inode)) return inode;
      inode.uid = inode.gid = ROOT_ID;
    }
    return members.length;
  }
}

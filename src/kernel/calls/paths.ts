import type { ByteString } from '../../base/bytes.ts';
import {
  AT_EMPTY_PATH,
  AT_FDCWD,
  AT_REMOVEDIR,
  AT_SYMLINK_FOLLOW,
  AT_SYMLINK_NOFOLLOW,
  O_CLOEXEC,
  O_CREAT,
  O_EXCL,
  O_NOFOLLOW,
  RENAME_NOREPLACE,
  RLIMIT_NOFILE,
} from '../../base/constants.ts';
import {
  BLOCKED,
  EACCES,
  EBADF,
  EINVAL,
  ENAMETOOLONG,
  ENOENT,
  ENOMEM,
  ENOTDIR,
  ENOTSUP,
  EPERM,
  type Errno,
  isErrno,
} from '../../base/errno.ts';
import {
  BLOCK_BYTES,
  type Inode,
  PERMISSION_BITS,
  S_IFCHR,
  S_IFDIR,
  S_IFIFO,
  S_IFLNK,
  S_IFMT,
  S_IFREG,
  S_IFSOCK,
  S_ISGID,
  S_ISUID,
  type Stat,
  type Timestamp,
  W_OK,
  X_OK,
} from '../../fs/inode.ts';
import { existing, type Follow, type Location, locate, PATH_MAX, pathOf } from '../../fs/locate.ts';
import { createNode, linkNode, removeNode, renameNode } from '../../fs/names.ts';
import type { Attributes } from '../mounts/messages.ts';
import { noteNoMemory, noteNoSpace } from '../notices.ts';
import type { Process } from '../process/process.ts';
import { openLocation } from './open.ts';

const S_IFBLK = 0o060000;
const TMPFS_MAGIC = 0x01021994;
const PROC_MAGIC = 0x9fa0;
const OPEN_FILE_BYTES = 256;

/** A time to set, or one of utimensat's two special values. */
export type NewTime = Timestamp | 'now' | 'keep';

export interface FileSystemStat {
  readonly type: number;
  readonly blocks: number;
  readonly freeBlocks: number;
  readonly files: number;
  readonly freeFiles: number;
}

function startOf(process: Process, dirfd: number): Inode | Errno {
  return dirfd === AT_FDCWD ? process.cwd : (process.descriptors.get(dirfd)?.inode ?? EBADF);
}

export function locateAt(process: Process, dirfd: number, path: ByteString, follow: Follow): Location | Errno {
  const start = path.startsWith('/') ? process.cwd : startOf(process, dirfd);
  return isErrno(start) ? start : locate(process, start, path, follow);
}

function inodeAt(process: Process, dirfd: number, path: ByteString, flags: number): Inode | Errno {
  if (path === '' && flags & AT_EMPTY_PATH) return startOf(process, dirfd);
  return existing(locateAt(process, dirfd, path, flags & AT_SYMLINK_NOFOLLOW ? 'beforeSlash' : 'always'));
}

/** A folder that the process may enter. */
export function directoryAt(process: Process, dirfd: number, path: ByteString, flags: number): Inode | Errno {
  const inode = inodeAt(process, dirfd, path, flags);
  if (isErrno(inode)) return inode;
  return !inode.isDirectory ? ENOTDIR : inode.allows(process.uid, X_OK) ? inode : EACCES;
}

/** The result of a call that a writable mount's host has been asked to make, which must not be made again. */
const outcomeOf = (process: Process): Errno | 0 | undefined =>
  process.call && process.mounts?.channel.outcomeFor(process);

function create(process: Process, dirfd: number, path: ByteString, mode: number, target?: ByteString): Errno | 0 {
  const outcome = outcomeOf(process);
  if (outcome !== undefined) return outcome;
  const location = locateAt(process, dirfd, path, 'never');
  const created = isErrno(location) ? location : createNode(process, location, mode, target);
  return isErrno(created) ? noteNoSpace(process, created, true) : 0;
}

/** Changes attributes, if `check` has no objection. */
function changeAt(
  process: Process,
  find: () => Inode | Errno,
  check: (inode: Inode) => Errno | 0,
  change: (inode: Inode, now: Timestamp) => Attributes,
): Errno | 0 {
  const outcome = outcomeOf(process);
  if (outcome !== undefined) return outcome;
  const found = find();
  if (isErrno(found)) return found;
  const refusal =
    check(found) || process.mounts?.around(found)?.setAttributes(process, found, (now) => change(found, now));
  if (refusal) return refusal;
  const inode = process.volume.edit(found);
  inode.ctime = process.now();
  const { mode = inode.mode, atime = inode.atime, mtime = inode.mtime } = change(inode, inode.ctime);
  Object.assign(inode, { mode, atime, mtime });
  return 0;
}

function timeFor(time: NewTime, now: Timestamp): Timestamp | undefined {
  if (time === 'keep') return undefined;
  return time === 'now' ? now : time;
}

export const pathCalls = {
  openat(process: Process, dirfd: number, path: ByteString, flags: number, mode: number): number | Errno {
    const fd = process.descriptors.free(process.limits[RLIMIT_NOFILE].soft);
    if (isErrno(fd)) return fd;
    // A name that ends in a slash cannot be created, whatever it leads to.
    const keepsLink = flags & O_CREAT && (flags & O_EXCL || path.endsWith('/'));
    const location = locateAt(
      process,
      dirfd,
      path,
      keepsLink ? 'never' : flags & O_NOFOLLOW ? 'beforeSlash' : 'always',
    );
    if (isErrno(location)) return location;
    const file = openLocation(process, location, flags, mode);
    // /dev/ptmx says ENOSPC too.
    if (isErrno(file)) return location.inode?.rdev ? file : noteNoSpace(process, file, !location.inode);
    if (
      !file.holdMemory(
        process.kernel.memory,
        OPEN_FILE_BYTES + path.length + (file.inode.virtual ? file.inode.size : 0),
      )
    ) {
      file.retain().release();
      return noteNoMemory(process, ENOMEM);
    }
    file.openedAs ??= location;
    return process.descriptors.put(fd, file, (flags & O_CLOEXEC) !== 0);
  },

  fstatat(process: Process, dirfd: number, path: ByteString, flags: number): Stat | Errno {
    const inode = inodeAt(process, dirfd, path, flags);
    if (isErrno(inode)) return inode;
    const { mounts } = process;
    // `tail -f` watches a file through fstat alone.
    const wait =
      mounts && ((path === '' && process.descriptors.get(dirfd)?.refresh(process)) || mounts.settle(process, inode));
    if (wait === BLOCKED) return BLOCKED;
    return inode.data && inode.source && inode.source.size === undefined ? process.load(inode) : inode.stat();
  },

  faccessat(process: Process, dirfd: number, path: ByteString, access: number, flags: number): Errno | 0 {
    if (access & ~0o7) return EINVAL;
    const inode = inodeAt(process, dirfd, path, flags);
    return isErrno(inode) ? inode : inode.allows(process.uid, access) ? 0 : EACCES;
  },

  mkdirat(process: Process, dirfd: number, path: ByteString, mode: number): Errno | 0 {
    return create(process, dirfd, path, S_IFDIR | (mode & 0o1777 & ~process.umask));
  },

  mknodat(process: Process, dirfd: number, path: ByteString, mode: number): Errno | 0 {
    const type = mode & S_IFMT || S_IFREG;
    if (type === S_IFCHR || type === S_IFBLK || type === S_IFDIR) return EPERM;
    if (type !== S_IFREG && type !== S_IFIFO && type !== S_IFSOCK) return EINVAL;
    return create(process, dirfd, path, type | (mode & PERMISSION_BITS & ~process.umask));
  },

  symlinkat(process: Process, target: ByteString, dirfd: number, path: ByteString): Errno | 0 {
    if (target === '') return ENOENT;
    return target.length >= PATH_MAX ? ENAMETOOLONG : create(process, dirfd, path, S_IFLNK | 0o777, target);
  },

  readlinkat(process: Process, dirfd: number, path: ByteString): ByteString | Errno {
    const inode = inodeAt(process, dirfd, path, AT_SYMLINK_NOFOLLOW);
    return isErrno(inode) ? inode : inode.type === S_IFLNK ? inode.target : EINVAL;
  },

  linkat(process: Process, fromFd: number, from: ByteString, toFd: number, to: ByteString, flags: number): Errno | 0 {
    const inode = inodeAt(process, fromFd, from, flags & AT_SYMLINK_FOLLOW ? 0 : AT_SYMLINK_NOFOLLOW);
    if (isErrno(inode)) return inode;
    const location = locateAt(process, toFd, to, 'never');
    return isErrno(location) ? location : noteNoSpace(process, linkNode(process, inode, location), true);
  },

  unlinkat(process: Process, dirfd: number, path: ByteString, flags: number): Errno | 0 {
    const outcome = outcomeOf(process);
    if (outcome !== undefined) return outcome;
    const location = locateAt(process, dirfd, path, 'never');
    return isErrno(location) ? location : removeNode(process, location, (flags & AT_REMOVEDIR) !== 0);
  },

  renameat(process: Process, fromFd: number, from: ByteString, toFd: number, to: ByteString, flags: number): Errno | 0 {
    if (flags & ~RENAME_NOREPLACE) return EINVAL;
    const outcome = outcomeOf(process);
    if (outcome !== undefined) return outcome;
    const source = locateAt(process, fromFd, from, 'never');
    if (isErrno(source)) return source;
    const destination = locateAt(process, toFd, to, 'never');
    return isErrno(destination) ? destination : renameNode(process, source, destination, flags === 0);
  },

  fchmodat(process: Process, dirfd: number, path: ByteString, mode: number, flags: number): Errno | 0 {
    return changeAt(
      process,
      () => inodeAt(process, dirfd, path, flags),
      ({ type, uid }) => (type === S_IFLNK ? ENOTSUP : uid === process.uid ? 0 : EPERM),
      ({ type }) => ({ mode: type | (mode & PERMISSION_BITS) }),
    );
  },

  /** There is one user with one group, so ownership can only be confirmed. */
  fchownat(process: Process, dirfd: number, path: ByteString, uid: number, gid: number, flags: number): Errno | 0 {
    const keeps = (id: number): boolean => id === -1 || id === process.uid;
    const changesNothing = uid === -1 && gid === -1;
    return changeAt(
      process,
      () => inodeAt(process, dirfd, path, flags),
      (inode) => (changesNothing || (inode.uid === process.uid && keeps(uid) && keeps(gid)) ? 0 : EPERM),
      ({ mode, isDirectory }) =>
        isDirectory || !(mode & (S_ISUID | S_ISGID))
          ? {}
          : { mode: mode & ~(mode & 0o010 ? S_ISUID | S_ISGID : S_ISUID) },
    );
  },

  utimensat(
    process: Process,
    dirfd: number,
    path: ByteString,
    atime: NewTime,
    mtime: NewTime,
    flags: number,
  ): Errno | 0 {
    if (atime === 'keep' && mtime === 'keep') return 0;
    const onlyTouches = atime === 'now' && mtime === 'now';
    return changeAt(
      process,
      () => inodeAt(process, dirfd, path, flags),
      (inode) => (inode.uid === process.uid ? 0 : !onlyTouches ? EPERM : inode.allows(process.uid, W_OK) ? 0 : EACCES),
      (_inode, now) => ({ atime: timeFor(atime, now), mtime: timeFor(mtime, now) }),
    );
  },

  chdirat(process: Process, dirfd: number, path: ByteString, flags: number): Errno | 0 {
    const directory = directoryAt(process, dirfd, path, flags);
    if (isErrno(directory)) return directory;
    process.cwd = directory;
    return 0;
  },

  getcwd(process: Process): ByteString | Errno {
    const path = pathOf(process.volume, process.cwd);
    process.charge(path?.length ?? 0);
    return path ?? ENOENT;
  },

  umask(process: Process, mask: number): number {
    const previous = process.umask;
    process.umask = mask & 0o777;
    return previous;
  },

  statfsat(process: Process, dirfd: number, path: ByteString, flags: number): FileSystemStat | Errno {
    const inode = inodeAt(process, dirfd, path, flags);
    if (isErrno(inode)) return inode;
    if (inode.virtual) return { type: PROC_MAGIC, blocks: 0, freeBlocks: 0, files: 0, freeFiles: 0 };
    const { usage } = process.volume;
    const { limits } = process.kernel;
    const finite = (count: number): number => Math.max(0, Math.min(Math.floor(count), 2 ** 40));
    return {
      type: TMPFS_MAGIC,
      blocks: finite(limits.fsBytes / BLOCK_BYTES),
      freeBlocks: finite((limits.fsBytes - usage.bytes) / BLOCK_BYTES),
      files: finite(limits.files),
      freeFiles: finite(limits.files - usage.files),
    };
  },
};

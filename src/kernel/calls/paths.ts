import type { ByteString } from '../../base/bytes.ts';
import {
  AT_EMPTY_PATH,
  AT_FDCWD,
  AT_REMOVEDIR,
  AT_SYMLINK_FOLLOW,
  AT_SYMLINK_NOFOLLOW,
  type FaultyCall,
  O_CLOEXEC,
  O_CREAT,
  O_EXCL,
  O_NOFOLLOW,
  O_TRUNC,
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
import { copyUp } from '../../fs/copy-up.ts';
import { actingAs, isInGroup, isOrIsRoot, isRoot, speaksFor } from '../../fs/credentials.ts';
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
  type Stat,
  type Timestamp,
  W_OK,
  X_OK,
} from '../../fs/inode.ts';
import { existing, type Follow, type Location, locate, PATH_MAX, pathOf } from '../../fs/locate.ts';
import { createNode, linkNode, removeNode, renameNode } from '../../fs/names.ts';
import { FIRST_USER_INO } from '../../fs/volume.ts';
import { WatchEvent } from '../events/watch-events.ts';
import type { Watches } from '../events/watches.ts';
import type { OpenFile } from '../files/open-file.ts';
import type { Attributes } from '../mounts/messages.ts';
import { noteNoMemory, noteNoSpace } from '../notices.ts';
import { atFile, atPath } from '../process/file-points.ts';
import type { Process } from '../process/process.ts';
import { KEEP_ID } from './identity.ts';
import { openLocation } from './open.ts';

const AT_EACCESS = 0x200;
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

/** With `call`, a test can step in here. */
export function locateAt(
  process: Process,
  dirfd: number,
  path: ByteString,
  follow: Follow,
  call?: FaultyCall,
): Location | Errno {
  const start = path.startsWith('/') ? process.cwd : startOf(process, dirfd);
  const location = isErrno(start) ? start : locate(process, start, path, follow);
  return (call && atPath(process, call, location)) || location;
}

function inodeAt(process: Process, dirfd: number, path: ByteString, flags: number, call?: FaultyCall): Inode | Errno {
  if (path === '' && flags & AT_EMPTY_PATH)
    return (call && atFile(process, call, process.descriptors.get(dirfd))) || startOf(process, dirfd);
  return existing(locateAt(process, dirfd, path, flags & AT_SYMLINK_NOFOLLOW ? 'beforeSlash' : 'always', call));
}

/** A folder that the process may enter. */
export function directoryAt(process: Process, dirfd: number, path: ByteString, flags: number): Inode | Errno {
  const inode = inodeAt(process, dirfd, path, flags, 'chdir');
  if (isErrno(inode)) return inode;
  return !inode.isDirectory ? ENOTDIR : inode.allows(process.credentials, X_OK) ? inode : EACCES;
}

/** The result of a call that a writable mount's host has been asked to make, which must not be made again. */
function outcomeOf(process: Process): Errno | 0 | undefined {
  const outcome = process.call && process.mounts?.channel.outcomeFor(process);
  if (outcome === 0) process.call?.announce?.();
  return outcome;
}

/** Tells watches of a change once it has been made, which may be when the host has answered. */
function announcing(process: Process, result: Errno | 0, announce: (watches: Watches) => void): Errno | 0 {
  const { watches } = process.kernel;
  if (watches && result === 0) announce(watches);
  if (watches && result === BLOCKED) process.continuedCall().announce = (): void => announce(watches);
  return result;
}

function create(
  process: Process,
  call: FaultyCall,
  dirfd: number,
  path: ByteString,
  mode: number,
  target?: ByteString,
  device = 0,
): Errno | 0 {
  const outcome = outcomeOf(process);
  if (outcome !== undefined) return outcome;
  const location = locateAt(process, dirfd, path, 'never', call);
  if (isErrno(location)) return location;
  const created = createNode(process, location, mode, target);
  if (!isErrno(created)) created.rdev = device;
  const result = isErrno(created) ? noteNoSpace(process, created, true) : 0;
  return announcing(process, result, (watches) => watches.created(location, (mode & S_IFMT) === S_IFDIR));
}

/** Setting one time alone counts as the use that would have set it. */
function eventFor({ atime, mtime }: Attributes): number {
  if (!atime === !mtime) return WatchEvent.attributes;
  return atime ? WatchEvent.access : WatchEvent.modify;
}

/** Changes attributes, if `check` has no objection. */
function changeAt(
  process: Process,
  find: () => Inode | Errno,
  check: (inode: Inode) => Errno | 0,
  change: (inode: Inode, now: Timestamp) => Attributes & Partial<Pick<Inode, 'uid' | 'gid'>>,
  onlyTouches = false,
): Errno | 0 {
  const outcome = outcomeOf(process);
  if (outcome !== undefined) return outcome;
  const found = find();
  if (isErrno(found)) return found;
  // All sandboxes share /proc and /dev/pts themselves.
  if (found.virtual && found.ino < FIRST_USER_INO) return check(found) || EPERM;
  const refusal =
    check(found) ||
    process.mounts?.around(found)?.setAttributes(process, found, (now) => change(found, now)) ||
    (onlyTouches && found.rdev ? 0 : copyUp(process, found));
  const announce = (watches: Watches): void => watches.changed(found, eventFor(change(found, found.ctime)));
  if (refusal) return announcing(process, refusal, announce);
  const inode = process.volume.edit(found);
  inode.ctime = process.now();
  const {
    mode = inode.mode,
    atime = inode.atime,
    mtime = inode.mtime,
    uid = inode.uid,
    gid = inode.gid,
  } = change(inode, inode.ctime);
  Object.assign(inode, { mode, atime, mtime, uid, gid });
  return announcing(process, 0, announce);
}

function mayGiveAway({ credentials, mounts }: Process, inode: Inode, uid?: number, gid?: number): boolean {
  const keepsUser = (uid ?? inode.uid) === inode.uid;
  const keepsGroup = (gid ?? inode.gid) === inode.gid;
  // Owners on the host are not ours to change, and a writable mount remembers nothing else.
  if (!(keepsUser && keepsGroup) && mounts?.around(inode)?.spec.writable) return false;
  if (isRoot(credentials)) return true;
  if (credentials.user.effective === inode.uid)
    return keepsUser && (keepsGroup || isInGroup(credentials, gid as number));
  return uid === undefined && gid === undefined && inode.modeWithoutSetIds(credentials) === inode.mode;
}

function announceOpening({ call }: Process, watches: Watches, file: OpenFile, location: Location, flags: number): void {
  if (call?.announce) call.announce();
  else if (!location.inode) watches.created(location, false);
  watches.used(file, WatchEvent.open);
  if (flags & O_TRUNC && location.inode?.data && !call?.announce) watches.used(file, WatchEvent.modify);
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
      'open',
    );
    if (isErrno(location)) return location;
    const fault = flags & O_CREAT && !location.inode ? atPath(process, 'create', location) : 0;
    if (fault) return fault;
    const file = openLocation(process, location, flags, mode);
    const { watches } = process.kernel;
    if (watches && file === BLOCKED && !location.inode)
      process.continuedCall().announce = (): void => watches.created(location, false);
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
    // A writable mount's host may have cut it, with no call of `resize`.
    if (flags & O_TRUNC) process.mappings?.changed(file, 0, Infinity);
    if (watches) announceOpening(process, watches, file, location, flags);
    return process.descriptors.put(fd, file, (flags & O_CLOEXEC) !== 0);
  },

  fstatat(process: Process, dirfd: number, path: ByteString, flags: number): Stat | Errno {
    const inode = inodeAt(process, dirfd, path, flags, 'stat');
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
    const { credentials } = process;
    if (!(flags & AT_EACCESS))
      process.credentials = actingAs(credentials, credentials.user.real, credentials.group.real);
    const inode = inodeAt(process, dirfd, path, flags, 'access');
    const answer = isErrno(inode) ? inode : inode.allows(process.credentials, access) ? 0 : EACCES;
    process.credentials = credentials;
    return answer;
  },

  mkdirat(process: Process, dirfd: number, path: ByteString, mode: number): Errno | 0 {
    return create(process, 'mkdir', dirfd, path, S_IFDIR | (mode & 0o1777 & ~process.umask));
  },

  /** Root can make a character device. It can open only those that /dev has. */
  mknodat(process: Process, dirfd: number, path: ByteString, mode: number, device = 0): Errno | 0 {
    const type = mode & S_IFMT || S_IFREG;
    const isDevice = type === S_IFCHR;
    if (type === S_IFBLK || type === S_IFDIR || (isDevice && !(device && isRoot(process.credentials)))) return EPERM;
    if (type !== S_IFREG && type !== S_IFIFO && type !== S_IFSOCK && !isDevice) return EINVAL;
    return create(
      process,
      'mknod',
      dirfd,
      path,
      type | (mode & PERMISSION_BITS & ~process.umask),
      '',
      isDevice ? device : 0,
    );
  },

  symlinkat(process: Process, target: ByteString, dirfd: number, path: ByteString): Errno | 0 {
    if (target === '') return ENOENT;
    return target.length >= PATH_MAX ? ENAMETOOLONG : create(process, 'symlink', dirfd, path, S_IFLNK | 0o777, target);
  },

  readlinkat(process: Process, dirfd: number, path: ByteString): ByteString | Errno {
    const inode = inodeAt(process, dirfd, path, AT_SYMLINK_NOFOLLOW, 'readlink');
    return isErrno(inode) ? inode : inode.type === S_IFLNK ? inode.target : EINVAL;
  },

  linkat(process: Process, fromFd: number, from: ByteString, toFd: number, to: ByteString, flags: number): Errno | 0 {
    const inode = inodeAt(process, fromFd, from, flags & AT_SYMLINK_FOLLOW ? 0 : AT_SYMLINK_NOFOLLOW);
    if (isErrno(inode)) return inode;
    const location = locateAt(process, toFd, to, 'never', 'link');
    if (isErrno(location)) return location;
    const result = noteNoSpace(process, linkNode(process, inode, location), true);
    return announcing(process, result, (watches) => watches.linked(inode, location));
  },

  unlinkat(process: Process, dirfd: number, path: ByteString, flags: number): Errno | 0 {
    const outcome = outcomeOf(process);
    if (outcome !== undefined) return outcome;
    const location = locateAt(process, dirfd, path, 'never', flags & AT_REMOVEDIR ? 'rmdir' : 'unlink');
    if (isErrno(location)) return location;
    const result = removeNode(process, location, (flags & AT_REMOVEDIR) !== 0);
    return announcing(process, result, (watches) => watches.removed(location));
  },

  renameat(process: Process, fromFd: number, from: ByteString, toFd: number, to: ByteString, flags: number): Errno | 0 {
    if (flags & ~RENAME_NOREPLACE) return EINVAL;
    const outcome = outcomeOf(process);
    if (outcome !== undefined) return outcome;
    const source = locateAt(process, fromFd, from, 'never', 'rename');
    if (isErrno(source)) return source;
    const destination = locateAt(process, toFd, to, 'never', 'rename');
    if (isErrno(destination)) return destination;
    const result = renameNode(process, source, destination, flags === 0);
    return announcing(process, result, (watches) => watches.renamed(source, destination));
  },

  fchmodat(process: Process, dirfd: number, path: ByteString, mode: number, flags: number): Errno | 0 {
    return changeAt(
      process,
      () => inodeAt(process, dirfd, path, flags, 'chmod'),
      ({ type, uid }) => (type === S_IFLNK ? ENOTSUP : isOrIsRoot(process.credentials, uid) ? 0 : EPERM),
      ({ type, gid }) => ({
        mode: type | (mode & PERMISSION_BITS & ~(speaksFor(process.credentials, gid) ? 0 : S_ISGID)),
      }),
    );
  },

  fchownat(process: Process, dirfd: number, path: ByteString, uid: number, gid: number, flags: number): Errno | 0 {
    const [newUid, newGid] = [uid, gid].map((id) => (id === KEEP_ID ? undefined : id));
    return changeAt(
      process,
      () => inodeAt(process, dirfd, path, flags, 'chown'),
      (inode) => (mayGiveAway(process, inode, newUid, newGid) ? 0 : EPERM),
      (inode) => {
        const mode = inode.modeWithoutSetIds(process.credentials);
        return { uid: newUid, gid: newGid, mode: mode === inode.mode ? undefined : mode };
      },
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
      () => inodeAt(process, dirfd, path, flags, 'utimes'),
      (inode) =>
        isOrIsRoot(process.credentials, inode.uid)
          ? 0
          : !onlyTouches
            ? EPERM
            : inode.allows(process.credentials, W_OK)
              ? 0
              : EACCES,
      (_inode, now) => ({ atime: timeFor(atime, now), mtime: timeFor(mtime, now) }),
      onlyTouches,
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

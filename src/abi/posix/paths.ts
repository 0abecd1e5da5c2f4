import type { ByteString } from '../../base/bytes.ts';
import { EINVAL, ERANGE, type Errno, isErrno } from '../../base/errno.ts';
import { BLOCK_BYTES, type Stat, type Timestamp } from '../../fs/inode.ts';
import { NAME_MAX, PATH_MAX } from '../../fs/locate.ts';
import type { NewTime } from '../../kernel/calls/paths.ts';
import type { Guest } from '../guest.ts';
import type { GuestMemory, Pointer } from '../guest-memory.ts';

const STAT_BYTES = 144;
const UTIME_NOW = 0x3fffffff;
const UTIME_OMIT = 0x3ffffffe;
/** The latest time that ext4 can store. */
const MAX_SECONDS = 2 ** 34 - 2 ** 31 - 1;

const pathAt = (memory: GuestMemory, pointer: Pointer): ByteString => memory.cString(pointer, PATH_MAX);

function setTime(memory: GuestMemory, at: Pointer, { sec, nsec }: Timestamp): void {
  memory.set64(at, sec);
  memory.set64(at + 8, nsec);
}

function setStat(memory: GuestMemory, at: Pointer, stat: Stat): void {
  memory.check(at, STAT_BYTES);
  memory.set64(at, stat.dev);
  memory.set64(at + 8, stat.ino);
  memory.set64(at + 16, stat.nlink);
  memory.set32(at + 24, stat.mode);
  memory.set32(at + 28, stat.uid);
  memory.set64(at + 32, stat.gid);
  memory.set64(at + 40, stat.rdev);
  memory.set64(at + 48, stat.size);
  memory.set64(at + 56, BLOCK_BYTES);
  memory.set64(at + 64, stat.blocks);
  setTime(memory, at + 72, stat.atime);
  setTime(memory, at + 88, stat.mtime);
  setTime(memory, at + 104, stat.ctime);
}

function newTimeAt(memory: GuestMemory, at: Pointer): NewTime | undefined {
  const nsec = memory.i64(at + 8);
  if (nsec === UTIME_NOW || nsec === UTIME_OMIT) return nsec === UTIME_NOW ? 'now' : 'keep';
  return nsec >= 0 && nsec < 1e9
    ? { sec: Math.max(-(2 ** 31), Math.min(memory.i64(at), MAX_SECONDS)), nsec }
    : undefined;
}

export const posixPaths = {
  openat: (
    { calls, process, memory }: Guest,
    dirfd: number,
    path: Pointer,
    flags: number,
    mode: number,
  ): number | Errno => calls.openat(process, dirfd, pathAt(memory, path), flags, mode),

  fstatat({ calls, process, memory }: Guest, dirfd: number, path: Pointer, out: Pointer, flags: number): Errno | 0 {
    const stat = calls.fstatat(process, dirfd, pathAt(memory, path), flags);
    if (isErrno(stat)) return stat;
    setStat(memory, out, stat);
    return 0;
  },

  faccessat: (
    { calls, process, memory }: Guest,
    dirfd: number,
    path: Pointer,
    mode: number,
    flags: number,
  ): Errno | 0 => calls.faccessat(process, dirfd, pathAt(memory, path), mode, flags),

  mkdirat: ({ calls, process, memory }: Guest, dirfd: number, path: Pointer, mode: number): Errno | 0 =>
    calls.mkdirat(process, dirfd, pathAt(memory, path), mode),

  mknodat: ({ calls, process, memory }: Guest, dirfd: number, path: Pointer, mode: number, device: number): Errno | 0 =>
    calls.mknodat(process, dirfd, pathAt(memory, path), mode, device >>> 0),

  unlinkat: ({ calls, process, memory }: Guest, dirfd: number, path: Pointer, flags: number): Errno | 0 =>
    calls.unlinkat(process, dirfd, pathAt(memory, path), flags),

  renameat: (
    { calls, process, memory }: Guest,
    fromFd: number,
    from: Pointer,
    toFd: number,
    to: Pointer,
    flags: number,
  ): Errno | 0 => calls.renameat(process, fromFd, pathAt(memory, from), toFd, pathAt(memory, to), flags),

  linkat: (
    { calls, process, memory }: Guest,
    fromFd: number,
    from: Pointer,
    toFd: number,
    to: Pointer,
    flags: number,
  ): Errno | 0 => calls.linkat(process, fromFd, pathAt(memory, from), toFd, pathAt(memory, to), flags),

  symlinkat: ({ calls, process, memory }: Guest, target: Pointer, dirfd: number, path: Pointer): Errno | 0 =>
    calls.symlinkat(process, pathAt(memory, target), dirfd, pathAt(memory, path)),

  readlinkat(
    { calls, process, memory }: Guest,
    dirfd: number,
    path: Pointer,
    buffer: Pointer,
    size: number,
  ): number | Errno {
    const target = size <= 0 ? EINVAL : calls.readlinkat(process, dirfd, pathAt(memory, path));
    if (isErrno(target)) return target;
    memory.setString(buffer, target.slice(0, size));
    return Math.min(size, target.length);
  },

  fchmodat: ({ calls, process, memory }: Guest, dirfd: number, path: Pointer, mode: number, flags: number): Errno | 0 =>
    calls.fchmodat(process, dirfd, pathAt(memory, path), mode, flags),

  fchownat: (
    { calls, process, memory }: Guest,
    dirfd: number,
    path: Pointer,
    uid: number,
    gid: number,
    flags: number,
  ): Errno | 0 => calls.fchownat(process, dirfd, pathAt(memory, path), uid >>> 0, gid >>> 0, flags),

  utimensat({ calls, process, memory }: Guest, dirfd: number, path: Pointer, times: Pointer, flags: number): Errno | 0 {
    const [atime, mtime] = [0, 16].map((offset) => (times ? newTimeAt(memory, times + offset) : 'now'));
    return atime && mtime ? calls.utimensat(process, dirfd, pathAt(memory, path), atime, mtime, flags) : EINVAL;
  },

  chdirat: ({ calls, process, memory }: Guest, dirfd: number, path: Pointer, flags: number): Errno | 0 =>
    calls.chdirat(process, dirfd, pathAt(memory, path), flags),

  getcwd({ calls, process, memory }: Guest, buffer: Pointer, size: number): number | Errno {
    const path = calls.getcwd(process);
    if (isErrno(path)) return path;
    return path.length < size >>> 0 ? memory.setCString(buffer, path) - buffer : ERANGE;
  },

  umask: ({ calls, process }: Guest, mask: number): number => calls.umask(process, mask),

  statfsat({ calls, process, memory }: Guest, dirfd: number, path: Pointer, out: Pointer, flags: number): Errno | 0 {
    const stat = calls.statfsat(process, dirfd, pathAt(memory, path), flags);
    if (isErrno(stat)) return stat;
    const fields = [stat.type, BLOCK_BYTES, stat.blocks, stat.freeBlocks, stat.files, stat.freeFiles, NAME_MAX];
    for (const [index, value] of fields.entries()) memory.set64(out + 8 * index, value);
    return 0;
  },
};

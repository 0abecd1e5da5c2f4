import {
  FICLONE,
  FIOCLEX,
  FIONBIO,
  FIONCLEX,
  FIONREAD,
  O_APPEND,
  O_CLOEXEC,
  O_NONBLOCK,
  RLIMIT_NOFILE,
  SEEK_CUR,
  SEEK_END,
} from '../../base/constants.ts';
import {
  countIn,
  EAGAIN,
  EBADF,
  EDEADLK,
  EINVAL,
  ENFILE,
  ENOLCK,
  ENOTSUP,
  ENOTTY,
  type Errno,
  isErrno,
} from '../../base/errno.ts';
import { RING_BYTES } from '../files/byte-ring.ts';
import type { OpenFile } from '../files/open-file.ts';
import { ConduitEnd, Pipe } from '../files/pipe.ts';
import type { Lock, LockRequest } from '../locks.ts';
import { noteNoMemory } from '../notices.ts';
import { Process } from '../process/process.ts';
import { TerminalFile } from '../terminal/terminal-file.ts';
import { terminalIoctl } from './terminal.ts';

export const Fcntl = {
  dup: 0,
  getFd: 1,
  setFd: 2,
  getFlags: 3,
  setFlags: 4,
  dupCloseOnExec: 1030,
  getPipeSize: 1032,
} as const;
export const LockCommand = { get: 5, set: 6, wait: 7, getForFile: 36, setForFile: 37, waitForFile: 38 } as const;
const LockType = { read: 0, write: 1, none: 2 } as const;
const Flock = { shared: 1, exclusive: 2, noWait: 4, unlock: 8 } as const;
const CHANGEABLE_FLAGS = O_APPEND | O_NONBLOCK;

/** `struct flock` */
export interface RecordLock {
  readonly type: number;
  readonly whence: number;
  readonly start: number;
  readonly length: number;
  readonly pid: number;
}

/** Gives each file the lowest free descriptor, or if there are too few closes them all. */
export function installAll(process: Process, files: readonly OpenFile[], flags: number): number[] | Errno {
  const { descriptors } = process;
  const fds: number[] = [];
  for (const _ of files) {
    const fd = descriptors.free(process.limits[RLIMIT_NOFILE].soft, (fds.at(-1) ?? -1) + 1);
    if (isErrno(fd)) {
      for (const file of files) file.retain().release();
      return fd;
    }
    fds.push(fd);
  }
  return fds.map((fd, at) => descriptors.put(fd, files[at], (flags & O_CLOEXEC) !== 0));
}

const awaitedBy = (owner: Lock['owner']): LockRequest | undefined =>
  owner instanceof Process ? owner.call?.awaitedLock : undefined;

/** fcntl(2): deadlocks are found only among locks that belong to processes. */
function awaitLock(process: Process, request: LockRequest): Errno {
  const { locks } = process.kernel;
  if (request.lock.owner === process) {
    if (locks.wouldDeadlock(request, awaitedBy)) return EDEADLK;
    process.continuedCall().awaitedLock = request;
  }
  return process.block(locks.changed);
}

function acquire(process: Process, file: OpenFile, lock: Lock, wait: boolean): Errno | 0 {
  const { locks } = process.kernel;
  if (locks.conflict(file.inode.identity, lock))
    return wait ? awaitLock(process, { ino: file.inode.identity, lock }) : EAGAIN;
  if (!locks.hasRoom(file.inode.identity)) return ENOLCK;
  locks.add(file, lock);
  return 0;
}

export const descriptorCalls = {
  close(process: Process, fd: number): Errno | 0 {
    return process.descriptors.close(fd);
  },

  dup3(process: Process, from: number, to: number, flags: number): number | Errno {
    const file = process.descriptors.get(from);
    if (!file || to < 0 || to >= process.limits[RLIMIT_NOFILE].soft) return EBADF;
    return from === to ? to : process.descriptors.put(to, file, (flags & O_CLOEXEC) !== 0);
  },

  pipe2(process: Process, flags: number): number[] | Errno {
    if (flags & ~(O_CLOEXEC | O_NONBLOCK)) return EINVAL;
    const pipe = Pipe.create(process.kernel);
    if (pipe) pipe.owner = process.credentials;
    return pipe ? installAll(process, pipe.ends(flags & O_NONBLOCK), flags) : noteNoMemory(process, ENFILE);
  },

  fcntl(process: Process, fd: number, command: number, argument: number): number | Errno {
    const { descriptors } = process;
    const file = descriptors.get(fd);
    if (!file) return EBADF;
    switch (command) {
      case Fcntl.dup:
      case Fcntl.dupCloseOnExec: {
        const limit = process.limits[RLIMIT_NOFILE].soft;
        const free = argument < 0 || argument >= limit ? EINVAL : descriptors.free(limit, argument);
        return isErrno(free) ? free : descriptors.put(free, file, command === Fcntl.dupCloseOnExec);
      }
      case Fcntl.getFd:
        return Number(descriptors.closesOnExec(fd));
      case Fcntl.setFd:
        descriptors.setCloseOnExec(fd, (argument & 1) === 1);
        return 0;
      case Fcntl.getFlags:
        return file.flags;
      case Fcntl.setFlags:
        file.flags = (file.flags & ~CHANGEABLE_FLAGS) | (argument & CHANGEABLE_FLAGS);
        return 0;
      case Fcntl.getPipeSize:
        return file instanceof ConduitEnd ? RING_BYTES : EBADF;
      default:
        return EINVAL;
    }
  },

  /** Returns `argument`, which the request may have filled in. */
  ioctl(process: Process, fd: number, request: number, argument: Uint8Array): Uint8Array | Errno {
    const file = process.descriptors.get(fd);
    if (!file) return EBADF;
    if (request === FIOCLEX || request === FIONCLEX) process.descriptors.setCloseOnExec(fd, request === FIOCLEX);
    else if (request === FIONBIO)
      file.flags = argument.some(Boolean) ? file.flags | O_NONBLOCK : file.flags & ~O_NONBLOCK;
    else if (request === FICLONE) return ENOTSUP;
    else if (request !== FIONREAD)
      return file instanceof TerminalFile ? terminalIoctl(process, file, request, argument) || argument : ENOTTY;
    else if (isErrno(file.available)) return file.available;
    else new DataView(argument.buffer, argument.byteOffset).setInt32(0, Math.min(file.available, 2 ** 31 - 1), true);
    return argument;
  },

  flock(process: Process, fd: number, operation: number): Errno | 0 {
    const file = process.descriptors.get(fd);
    if (!file) return EBADF;
    const wanted = operation & ~Flock.noWait;
    if (wanted !== Flock.shared && wanted !== Flock.exclusive && wanted !== Flock.unlock) return EINVAL;
    const lock: Lock = { kind: 'flock', owner: file, exclusive: wanted === Flock.exclusive, start: 0, end: Infinity };
    const { locks } = process.kernel;
    // flock(2): a conversion lets go of the old lock first.
    if (wanted === Flock.unlock || locks.conflict(file.inode.identity, lock)) locks.remove(file.inode.identity, lock);
    return wanted === Flock.unlock ? 0 : acquire(process, file, lock, !(operation & Flock.noWait));
  },

  /** The locking commands of fcntl. Returns what a query leaves in the struct. */
  lockRecord(process: Process, fd: number, command: number, request: RecordLock): RecordLock | Errno {
    const file = process.descriptors.get(fd);
    if (!file) return EBADF;
    const { type, whence, length } = request;
    const origin = whence === SEEK_CUR ? countIn(file.seek(0, SEEK_CUR)) : whence === SEEK_END ? file.inode.size : 0;
    const start = origin + request.start + Math.min(0, length);
    if (start < 0 || type < LockType.read || type > LockType.none) return EINVAL;
    const owner = command >= LockCommand.getForFile ? file : process;
    const end = length === 0 ? Infinity : start + Math.abs(length);
    const lock: Lock = { kind: 'record', owner, exclusive: type === LockType.write, start, end };
    const { locks } = process.kernel;

    if (command === LockCommand.get || command === LockCommand.getForFile) {
      const held = locks.conflict(file.inode.identity, lock);
      if (!held) return { ...request, type: LockType.none };
      const pid = held.owner instanceof Process ? held.owner.pid : -1;
      return {
        type: Number(held.exclusive),
        whence: 0,
        start: held.start,
        length: held.end === Infinity ? 0 : held.end - held.start,
        pid,
      };
    }
    if (type === LockType.none) {
      if (!locks.hasRoom(file.inode.identity) && locks.splits(file.inode.identity, lock)) return ENOLCK;
      locks.remove(file.inode.identity, lock);
      if (locks.count(file.inode.identity) === 0) file.afterUnlocking();
      return request;
    }
    if (!(lock.exclusive ? file.writable : file.readable)) return EBADF;
    const wait = command === LockCommand.wait || command === LockCommand.waitForFile;
    return file.beforeLocking(process) || acquire(process, file, lock, wait) || request;
  },
};

import type { ByteString } from '../../base/bytes.ts';
import { AT_FDCWD, O_CLOEXEC, O_NONBLOCK, O_RDONLY, O_RDWR } from '../../base/constants.ts';
import { EACCES, EBADF, EINVAL, EIO, ENOMEM, ENOTDIR, EPERM, type Errno, isErrno } from '../../base/errno.ts';
import { USERS } from '../../fs/credentials.ts';
import { type Inode, R_OK } from '../../fs/inode.ts';
import { existing } from '../../fs/locate.ts';
import { Counter } from '../events/counter.ts';
import { Epoll, type EpollEvent } from '../events/epoll.ts';
import type { EventFile } from '../events/event-file.ts';
import { Inotify } from '../events/inotify.ts';
import { WatchEvent, WatchFlag } from '../events/watch-events.ts';
import { Watches } from '../events/watches.ts';
import type { Kernel } from '../kernel.ts';
import { HostLookout, sight } from '../mounts/host-lookout.ts';
import type { Mount } from '../mounts/mount.ts';
import type { Process } from '../process/process.ts';
import type { SignalSet } from '../process/signal-state.ts';
import { installAll } from './descriptors.ts';
import { locateAt } from './paths.ts';
import { withMask } from './poll.ts';

export const EpollOperation = { add: 1, remove: 2, modify: 3 } as const;
const EFD_SEMAPHORE = 1;
const EVENT_FILE_BYTES = 1024;
const FUEL_PER_CANDIDATE = 10;

function install(process: Process, flags: number, allowed: number, make: (inode: Inode) => EventFile): number | Errno {
  const { kernel } = process;
  if (flags & ~(allowed | O_CLOEXEC)) return EINVAL;
  const file = make(kernel.anonymousInode(0o600, {}, USERS.root));
  const fds = file.holdMemory(kernel.memory, EVENT_FILE_BYTES) ? installAll(process, [file], flags) : ENOMEM;
  return isErrno(fds) ? fds : fds[0];
}

export function watchesOf(kernel: Kernel): Watches {
  kernel.watches ??= new Watches(kernel.volume, kernel.memory);
  return kernel.watches;
}

/** When the host's edits are seen is a matter of timing, so a deterministic sandbox does not look for them. */
export const mountToWatch = ({ deterministic, mounts }: Kernel, inode: Inode): Mount | undefined =>
  deterministic || inode.virtual ? undefined : mounts?.around(inode);

/** In a mount, a watch begins with a sighting of what the host has, to compare later ones with. */
function watch(process: Process, queue: Inotify, inode: Inode, mask: number): number | Errno {
  const { kernel, call } = process;
  const watches = kernel.watches as Watches;
  const mount = mountToWatch(kernel, inode);
  if (!mount || watches.has(inode)) return watches.add(queue, inode, mask, () => undefined);
  const path = mount.view.pathOf(inode);
  const seen = path === undefined ? new Map() : call?.sighting;
  if (seen) return watches.add(queue, inode, mask, () => new HostLookout(mount, watches, inode, seen));
  return mount.channel.await(process, `sighting ${process.pid}`, (finish) =>
    sight(mount, path as ByteString, inode.isDirectory, (sighting) => {
      if (process.call) process.call.sighting = sighting;
      mount.channel.expire();
      finish(sighting ? 0 : EIO);
    }),
  );
}

export const eventCalls = {
  eventfd: (process: Process, count: number, flags: number): number | Errno =>
    install(
      process,
      flags,
      O_NONBLOCK | EFD_SEMAPHORE,
      (inode) => new Counter(O_RDWR | (flags & O_NONBLOCK), inode, BigInt(count), (flags & EFD_SEMAPHORE) !== 0),
    ),

  epollCreate: (process: Process, flags: number): number | Errno =>
    install(process, flags, 0, (inode) => new Epoll(inode, process.kernel.memory)),

  epollControl(process: Process, setFd: number, operation: number, fd: number, wanted: EpollEvent): Errno | 0 {
    const [set, file] = [setFd, fd].map((number) => process.descriptors.get(number));
    if (!set || !file) return EBADF;
    if (!file.changed) return EPERM;
    if (!(set instanceof Epoll) || set === file) return EINVAL;
    if (operation === EpollOperation.add) return set.add(file, fd, wanted);
    if (operation === EpollOperation.modify) return set.modify(file, fd, wanted);
    return operation === EpollOperation.remove ? set.remove(file, fd) : EINVAL;
  },

  /** A negative timeout never ends. `mask` holds while it waits. */
  epollWait(process: Process, fd: number, room: number, timeoutMs: number, mask?: SignalSet): EpollEvent[] | Errno {
    const set = process.descriptors.get(fd);
    if (!set) return EBADF;
    if (!(set instanceof Epoll) || room <= 0) return EINVAL;
    return withMask(process, mask, () => {
      process.charge(FUEL_PER_CANDIDATE * Math.min(room, set.candidateCount));
      const found = set.take(room);
      if (found.length > 0 || timeoutMs === 0) return found;
      const deadline = process.deadlineAfter(timeoutMs);
      return process.kernel.clock.monotonic() >= deadline ? found : process.block(set.changed, deadline);
    });
  },

  inotifyInit: (process: Process, flags: number): number | Errno =>
    install(process, flags, O_NONBLOCK, (inode) =>
      watchesOf(process.kernel).open(O_RDONLY | (flags & O_NONBLOCK), inode),
    ),

  addWatch(process: Process, fd: number, path: ByteString, mask: number): number | Errno {
    const queue = process.descriptors.get(fd);
    if (!queue) return EBADF;
    const isSound = mask & WatchEvent.all && !(mask & WatchFlag.add && mask & WatchFlag.onlyNew);
    if (!(queue instanceof Inotify) || !isSound) return EINVAL;
    const inode = existing(locateAt(process, AT_FDCWD, path, mask & WatchFlag.dontFollow ? 'beforeSlash' : 'always'));
    if (isErrno(inode)) return inode;
    if (mask & WatchFlag.onlyFolder && !inode.isDirectory) return ENOTDIR;
    return inode.allows(process.credentials, R_OK) ? watch(process, queue, inode, mask) : EACCES;
  },

  removeWatch(process: Process, fd: number, number: number): Errno | 0 {
    const queue = process.descriptors.get(fd);
    if (!queue) return EBADF;
    return queue instanceof Inotify ? (process.kernel.watches as Watches).remove(queue, number) : EINVAL;
  },
};

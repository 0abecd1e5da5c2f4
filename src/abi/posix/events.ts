import { EINVAL, type Errno, isErrno } from '../../base/errno.ts';
import { PATH_MAX } from '../../fs/locate.ts';
import { EpollOperation } from '../../kernel/calls/events.ts';
import type { EpollEvent } from '../../kernel/events/epoll.ts';
import { MAX_DESCRIPTORS } from '../../kernel/limits.ts';
import type { Guest } from '../guest.ts';
import type { GuestMemory, Pointer } from '../guest-memory.ts';
import { signalSetAt } from './signals.ts';

const EPOLL_EVENT_BYTES = 16;
const NO_EVENT: EpollEvent = { events: 0, data: 0n };

const eventAt = (memory: GuestMemory, at: Pointer): EpollEvent => ({
  events: memory.i32(at),
  data: (BigInt(memory.u32(at + 12)) << 32n) | BigInt(memory.u32(at + 8)),
});

export const posixEvents = {
  eventfd: ({ calls, process }: Guest, count: number, flags: number): number | Errno =>
    calls.eventfd(process, count >>> 0, flags),

  epoll_create: ({ calls, process }: Guest, flags: number): number | Errno => calls.epollCreate(process, flags),

  epoll_ctl: ({ calls, process, memory }: Guest, set: number, operation: number, fd: number, at: Pointer): Errno | 0 =>
    calls.epollControl(
      process,
      set,
      operation,
      fd,
      operation === EpollOperation.remove ? NO_EVENT : eventAt(memory, at),
    ),

  epoll_wait(
    guest: Guest,
    set: number,
    out: Pointer,
    capacity: number,
    timeoutMs: number,
    mask: Pointer,
  ): number | Errno {
    const { calls, process, memory } = guest;
    if (capacity <= 0) return EINVAL;
    const room = Math.min(capacity, MAX_DESCRIPTORS);
    memory.check(out, room * EPOLL_EVENT_BYTES);
    const found = calls.epollWait(process, set, room, timeoutMs, signalSetAt(memory, mask));
    if (isErrno(found)) return found;
    for (const [index, { events, data }] of found.entries()) {
      const at = out + index * EPOLL_EVENT_BYTES;
      memory.set32(at, events);
      memory.set32(at + 8, Number(BigInt.asUintN(32, data)));
      memory.set32(at + 12, Number(data >> 32n));
    }
    return found.length;
  },

  inotify_init: ({ calls, process }: Guest, flags: number): number | Errno => calls.inotifyInit(process, flags),

  inotify_add_watch: ({ calls, process, memory }: Guest, fd: number, path: Pointer, mask: number): number | Errno =>
    calls.addWatch(process, fd, memory.cString(path, PATH_MAX), mask),

  inotify_rm_watch: ({ calls, process }: Guest, fd: number, watch: number): Errno | 0 =>
    calls.removeWatch(process, fd, watch),

  sem_attach: ({ calls, process }: Guest, fd: number): number | Errno => calls.attachSemaphore(process, fd),

  sem_detach: ({ calls, process }: Guest, handle: number): Errno | 0 => calls.detachSemaphore(process, handle),

  sem_add: ({ calls, process }: Guest, handle: number, change: number, timeoutMs: number): number | Errno =>
    calls.addToSemaphore(process, handle, change, timeoutMs),
};

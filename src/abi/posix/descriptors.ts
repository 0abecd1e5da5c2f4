import { NO_BYTES } from '../../base/bytes.ts';
import { FIONBIO, FIONREAD } from '../../base/constants.ts';
import { EINVAL, type Errno, isErrno } from '../../base/errno.ts';
import { LockCommand } from '../../kernel/calls/descriptors.ts';
import { MAX_DESCRIPTORS } from '../../kernel/limits.ts';
import { Tty } from '../../kernel/terminal/terminal-file.ts';
import { TERMIOS_BYTES } from '../../kernel/terminal/termios.ts';
import type { Guest } from '../guest.ts';
import type { Pointer } from '../guest-memory.ts';
import { signalSetAt } from './signals.ts';

const DIRENT_NAME_AT = 19;
/** The header, the NUL and the most padding that an entry can need. */
const DIRENT_OVERHEAD = DIRENT_NAME_AT + 8;
const POLLFD_BYTES = 8;
const MAX_ALGORITHM_LENGTH = 64;
const LOCK_COMMANDS: readonly number[] = Object.values(LockCommand);

/** The size of what each request's argument points to. The others take a number, or nothing. */
const IOCTL_STRUCT_BYTES = new Map<number, number>([
  ...[Tty.getAttributes, Tty.setAttributes, Tty.setAfterDrain, Tty.setAfterFlush].map(
    (request) => [request, TERMIOS_BYTES] as const,
  ),
  ...[Tty.getSize, Tty.setSize].map((request) => [request, 8] as const),
  ...[Tty.getForeground, Tty.setForeground, Tty.getSession, Tty.getNumber, Tty.setLock, FIONREAD, FIONBIO].map(
    (request) => [request, 4] as const,
  ),
]);

function lockRecord({ calls, process, memory }: Guest, fd: number, command: number, at: Pointer): Errno | 0 {
  const request = {
    type: memory.u16(at),
    whence: memory.u16(at + 2),
    start: memory.i64(at + 8),
    length: memory.i64(at + 16),
    pid: memory.i32(at + 24),
  };
  const answer = calls.lockRecord(process, fd, command, request);
  if (isErrno(answer)) return answer;
  if (command !== LockCommand.get && command !== LockCommand.getForFile) return 0;
  memory.set16(at, answer.type);
  memory.set16(at + 2, answer.whence);
  memory.set64(at + 8, answer.start);
  memory.set64(at + 16, answer.length);
  memory.set32(at + 24, answer.pid);
  return 0;
}

/** Writes the pair that `pipe2` and `socketpair` give. */
export function setDescriptorPair({ memory }: Guest, out: Pointer, fds: number[] | Errno): Errno | 0 {
  if (isErrno(fds)) return fds;
  memory.set32(out, fds[0]);
  memory.set32(out + 4, fds[1]);
  return 0;
}

export const posixDescriptors = {
  getdents({ calls, process, memory }: Guest, fd: number, buffer: Pointer, size: number): number | Errno {
    const start = memory.check(buffer, size >>> 0);
    const entries = calls.getdents(process, fd, size >>> 0, DIRENT_OVERHEAD);
    if (isErrno(entries)) return entries;
    let at = start;
    for (const { ino, next, type, name } of entries) {
      const length = (DIRENT_OVERHEAD + name.length) & ~7;
      memory.set64(at, ino);
      memory.set64(at + 8, next);
      memory.set16(at + 16, length);
      memory.set8(at + 18, type >> 12);
      memory.setCString(at + DIRENT_NAME_AT, name);
      at += length;
    }
    return at - start;
  },

  dup3: ({ calls, process }: Guest, from: number, to: number, flags: number): number | Errno =>
    calls.dup3(process, from, to, flags),

  fcntl: (guest: Guest, fd: number, command: number, argument: number): number | Errno =>
    LOCK_COMMANDS.includes(command)
      ? lockRecord(guest, fd, command, argument)
      : guest.calls.fcntl(guest.process, fd, command, argument),

  flock: ({ calls, process }: Guest, fd: number, operation: number): Errno | 0 => calls.flock(process, fd, operation),

  ioctl({ calls, process, memory }: Guest, fd: number, request: number, argument: number): Errno | 0 {
    const size = IOCTL_STRUCT_BYTES.get(request);
    const struct = size ? memory.slice(argument, size) : NO_BYTES;
    const answer = calls.ioctl(process, fd, request, size ? struct.slice() : Uint8Array.of(argument));
    if (isErrno(answer)) return answer;
    if (size) struct.set(answer);
    return 0;
  },

  open_digest: ({ calls, process, memory }: Guest, algorithm: Pointer): number | Errno =>
    calls.openDigest(process, memory.cString(algorithm, MAX_ALGORITHM_LENGTH)),

  pipe2(guest: Guest, out: Pointer, flags: number): Errno | 0 {
    guest.memory.check(out, 8);
    return setDescriptorPair(guest, out, guest.calls.pipe2(guest.process, flags));
  },

  poll(
    { calls, process, memory }: Guest,
    pollfds: Pointer,
    count: number,
    timeoutMs: number,
    mask: Pointer,
  ): number | Errno {
    if (count >>> 0 > MAX_DESCRIPTORS) return EINVAL;
    const requests = Array.from({ length: count }, (_, index) => {
      const at = pollfds + index * POLLFD_BYTES;
      return { fd: memory.i32(at), events: memory.u16(at + 4) };
    });
    const ready = calls.poll(process, requests, timeoutMs, signalSetAt(memory, mask));
    if (isErrno(ready)) return ready;
    for (const [index, events] of ready.entries()) memory.set16(pollfds + index * POLLFD_BYTES + 6, events);
    return ready.filter(Boolean).length;
  },
};

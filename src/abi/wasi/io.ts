import { copyBytes } from '../../base/bytes.ts';
import { EINVAL, type Errno, isErrno } from '../../base/errno.ts';
import type { Guest } from '../guest.ts';
import type { GuestMemory, Pointer } from '../guest-memory.ts';

const IOV_MAX = 1024;
const IOVEC_BYTES = 8;
/** As on Linux. */
const MAX_TRANSFER = 0x7ffff000;

/** Several buffers pass through this one, so that the kernel sees a single transfer. */
const joined = new Uint8Array(128 * 1024);

export type Transfer = (
  guest: Guest,
  fd: number,
  bytes: Uint8Array,
  at: number,
  count: number,
  offset: number,
) => number | Errno;

/** Copies between a list of buffers and the first `count` bytes of `joined`. */
function copyJoined(memory: GuestMemory, iovs: Pointer, count: number, toGuest: boolean): void {
  for (let iov = iovs, done = 0; done < count; iov += IOVEC_BYTES) {
    const step = Math.min(memory.u32(iov + 4), count - done);
    const at = memory.check(memory.u32(iov), step);
    if (toGuest) copyBytes(joined, done, memory.bytes, at, step);
    else copyBytes(memory.bytes, at, joined, done, step);
    done += step;
  }
}

/** A large list gets a short transfer of its first buffer, and the program comes back for the rest. */
export function vectored(
  guest: Guest,
  transfer: Transfer,
  reading: boolean,
  fd: number,
  iovs: Pointer,
  iovCount: number,
  out: Pointer,
  offset: number,
): Errno | 0 {
  const { memory } = guest;
  if (iovCount >>> 0 > IOV_MAX) return EINVAL;
  memory.check(out, 4);
  let total = 0;
  let firstAt = 0;
  let firstLength = 0;
  for (let index = iovCount - 1; index >= 0; index--) {
    const length = memory.u32(iovs + index * IOVEC_BYTES + 4);
    if (length === 0) continue;
    firstAt = memory.check(memory.u32(iovs + index * IOVEC_BYTES), length);
    firstLength = length;
    total += length;
  }
  const direct = total === firstLength || total > joined.length;
  if (!direct && !reading) copyJoined(memory, iovs, total, false);
  const moved = direct
    ? transfer(guest, fd, memory.bytes, firstAt, Math.min(firstLength, MAX_TRANSFER), offset)
    : transfer(guest, fd, joined, 0, total, offset);
  if (isErrno(moved)) return moved;
  if (!direct && reading) copyJoined(memory, iovs, moved, true);
  memory.set32(out, moved);
  return 0;
}

const read: Transfer = ({ calls, process }, fd, bytes, at, count) => calls.read(process, fd, bytes, at, count);
const write: Transfer = ({ calls, process }, fd, bytes, at, count) => calls.write(process, fd, bytes, at, count);
const pread: Transfer = ({ calls, process }, fd, bytes, at, count, offset) =>
  calls.pread(process, fd, bytes, at, count, offset);
const pwrite: Transfer = ({ calls, process }, fd, bytes, at, count, offset) =>
  calls.pwrite(process, fd, bytes, at, count, offset);

export const wasiIo = {
  fd_read: (guest: Guest, fd: number, iovs: Pointer, count: number, out: Pointer): Errno | 0 =>
    vectored(guest, read, true, fd, iovs, count, out, 0),

  fd_write: (guest: Guest, fd: number, iovs: Pointer, count: number, out: Pointer): Errno | 0 =>
    vectored(guest, write, false, fd, iovs, count, out, 0),

  fd_pread: (guest: Guest, fd: number, iovs: Pointer, count: number, offset: bigint, out: Pointer): Errno | 0 =>
    vectored(guest, pread, true, fd, iovs, count, out, Number(offset)),

  fd_pwrite: (guest: Guest, fd: number, iovs: Pointer, count: number, offset: bigint, out: Pointer): Errno | 0 =>
    vectored(guest, pwrite, false, fd, iovs, count, out, Number(offset)),

  fd_seek({ calls, process, memory }: Guest, fd: number, offset: bigint, whence: number, out: Pointer): Errno | 0 {
    const position = calls.seek(process, fd, Number(offset), whence);
    if (isErrno(position)) return position;
    memory.set64(out, position);
    return 0;
  },

  fd_close: ({ calls, process }: Guest, fd: number): Errno | 0 => calls.close(process, fd),

  fd_sync: ({ calls, process }: Guest, fd: number): Errno | 0 => calls.fsync(process, fd),

  fd_filestat_set_size: ({ calls, process }: Guest, fd: number, size: bigint): Errno | 0 =>
    calls.ftruncate(process, fd, Number(size)),

  fd_allocate: ({ calls, process }: Guest, fd: number, offset: bigint, length: bigint): Errno | 0 =>
    calls.fallocate(process, fd, Number(offset), Number(length)),
};

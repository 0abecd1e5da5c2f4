import { O_NONBLOCK, O_PATH, SIGPIPE } from '../../base/constants.ts';
import {
  BLOCKED,
  EAGAIN,
  EBADF,
  EINVAL,
  ENODEV,
  ENOTDIR,
  EPIPE,
  type Errno,
  ESPIPE,
  isErrno,
} from '../../base/errno.ts';
import { WatchEvent } from '../events/watch-events.ts';
import type { OpenFile } from '../files/open-file.ts';
import { ConduitEnd } from '../files/pipe.ts';
import { type DirectoryEntry, DirectoryFile, RegularFile } from '../files/volume-file.ts';
import { TRANSFER_STEP } from '../limits.ts';
import { noteNoSpace } from '../notices.ts';
import { atFile } from '../process/file-points.ts';
import { readOnce, resize, writeOnce } from '../process/file-use.ts';
import type { Process } from '../process/process.ts';

const FUEL_PER_TRANSFER = 10;
export const transferCost = (bytes: number): number => FUEL_PER_TRANSFER + (bytes >>> 7);

/** How a blocking call waits after EAGAIN. */
export function waitFor(process: Process, file: OpenFile, reading: boolean, queue = file.changed): Errno {
  if (process.threads.length > 1) process.continuedCall().opening ??= file.retain();
  const timeoutMs = file.timeoutMs(reading);
  if (timeoutMs === 0) return process.block(queue);
  const deadline = process.deadlineAfter(timeoutMs);
  return process.kernel.clock.monotonic() >= deadline ? EAGAIN : process.block(queue, deadline);
}

/** Reads all that was asked for from what never has to wait, such as a file or /dev/zero. */
function readInSteps(process: Process, file: OpenFile, target: Uint8Array, at: number, count: number): number | Errno {
  const call = process.continuedCall();
  const done = call.taken ?? 0;
  const read = readFrom(process, file, false, target, at + done, Math.min(count - done, TRANSFER_STEP));
  if (isErrno(read)) return done || read;
  call.taken = done + read;
  return read < TRANSFER_STEP || call.taken === count ? call.taken : BLOCKED;
}

export function readFrom(
  process: Process,
  file: OpenFile,
  wait: boolean,
  target: Uint8Array,
  at: number,
  count: number,
): number | Errno {
  const read = readOnce(process, file, target, at, count);
  if (!isErrno(read)) {
    process.charge(transferCost(read));
    process.kernel.runQueue.bytesRead += read;
    if (read > 0) process.kernel.watches?.used(file, WatchEvent.access);
  }
  return read === EAGAIN && wait ? waitFor(process, file, true) : read;
}

/** A write that may wait ends only when all is written, or something goes wrong after a part has been. */
export function writeTo(
  process: Process,
  file: OpenFile,
  wait: boolean,
  source: Uint8Array,
  at: number,
  count: number,
): number | Errno {
  if (file.takesMessages) {
    const written = file.write(process, source, at, count);
    if (!isErrno(written)) process.charge(transferCost(written));
    return written === EAGAIN && wait ? waitFor(process, file, false) : written;
  }
  let done = process.call?.progress ?? 0;
  for (const stepEnd = done + TRANSFER_STEP; done < count; ) {
    const wanted = Math.min(count - done, TRANSFER_STEP);
    let written = done < stepEnd ? writeOnce(process, file, source, at + done, wanted) : BLOCKED;
    if (written === EAGAIN && wait) written = waitFor(process, file, false);
    if (written === BLOCKED && done > 0) process.continuedCall().progress = done;
    // A pipe raises the signal even after a part has gone through, and a socket does not.
    if (written === EPIPE && done > 0 && file instanceof ConduitEnd) process.signalThread(SIGPIPE);
    if (isErrno(written)) return written === BLOCKED || done === 0 ? written : done;
    process.charge(transferCost(written));
    process.kernel.watches?.used(file, WatchEvent.modify);
    done += written;
    if (file instanceof RegularFile && written < wanted) break;
  }
  return done;
}

/** Runs a transfer at another offset. */
function atOffset(
  process: Process,
  fd: number,
  offset: number,
  done: number | undefined,
  transfer: () => number | Errno,
): number | Errno {
  const file = process.descriptors.get(fd);
  if (!file) return EBADF;
  if (offset < 0) return EINVAL;
  if (!(file instanceof RegularFile)) return file.seek(0, 1) === ESPIPE ? ESPIPE : transfer();
  const saved = file.offset;
  file.offset = offset + (done ?? 0);
  const result = transfer();
  file.offset = saved;
  return result;
}

export const ioCalls = {
  /** Fills `count` bytes of `target` from `at`. */
  read(process: Process, fd: number, target: Uint8Array, at: number, count: number): number | Errno {
    const file = process.fileOf(fd);
    if (!file?.readable) return EBADF;
    if (count > TRANSFER_STEP && !file.changed && !file.inode.isElsewhere)
      return readInSteps(process, file, target, at, count);
    return count === 0 && !(file instanceof DirectoryFile)
      ? 0
      : readFrom(process, file, !(file.flags & O_NONBLOCK), target, at, count);
  },

  write(process: Process, fd: number, source: Uint8Array, at: number, count: number): number | Errno {
    const file = process.fileOf(fd);
    if (!file?.writable) return EBADF;
    const written = writeTo(process, file, !(file.flags & O_NONBLOCK), source, at, count);
    if (written === EPIPE && !file.takesMessages) process.signalThread(SIGPIPE);
    return isErrno(written) && file instanceof RegularFile ? noteNoSpace(process, written, false) : written;
  },

  /** Takes what is waiting in a pipe or a file, up to and including `delimiter`. It waits for no writer. */
  readLine(
    process: Process,
    fd: number,
    target: Uint8Array,
    at: number,
    count: number,
    delimiter: number,
  ): number | Errno {
    const file = process.descriptors.get(fd);
    if (!file?.readable) return EBADF;
    if (file instanceof RegularFile) {
      const read = readFrom(process, file, false, target, at, count);
      if (isErrno(read)) return read;
      const length = target.subarray(at, at + read).indexOf(delimiter) + 1 || read;
      file.offset -= read - length;
      return length;
    }
    if (!(file instanceof ConduitEnd) || file.available === 0 || count === 0) return 0;
    return readFrom(process, file, false, target, at, file.conduit.lineLength(delimiter, count));
  },

  pread(process: Process, fd: number, target: Uint8Array, at: number, count: number, offset: number): number | Errno {
    return atOffset(process, fd, offset, process.call?.taken, () => ioCalls.read(process, fd, target, at, count));
  },

  pwrite(process: Process, fd: number, source: Uint8Array, at: number, count: number, offset: number): number | Errno {
    return atOffset(process, fd, offset, process.call?.progress, () => ioCalls.write(process, fd, source, at, count));
  },

  seek(process: Process, fd: number, offset: number, whence: number): number | Errno {
    const file = process.descriptors.get(fd);
    return !file || file.flags & O_PATH ? EBADF : file.seek(offset, whence);
  },

  ftruncate(process: Process, fd: number, size: number): Errno | 0 {
    const file = process.descriptors.get(fd);
    if (!file) return EBADF;
    return file instanceof RegularFile && file.writable && size >= 0
      ? noteNoSpace(process, resize(process, file, size), false)
      : EINVAL;
  },

  fallocate(process: Process, fd: number, offset: number, length: number): Errno | 0 {
    const file = process.descriptors.get(fd);
    if (!file?.writable) return EBADF;
    if (offset < 0 || length <= 0) return EINVAL;
    if (!(file instanceof RegularFile)) return file.seek(0, 1) === ESPIPE ? ESPIPE : ENODEV;
    return offset + length > file.inode.size ? noteNoSpace(process, resize(process, file, offset + length), false) : 0;
  },

  /** Only a writable mount has anything to flush. */
  fsync(process: Process, fd: number): Errno | 0 {
    const file = process.descriptors.get(fd);
    if (!(file instanceof RegularFile || file instanceof DirectoryFile)) return file ? EINVAL : EBADF;
    return atFile(process, 'fsync', file) || file.sync(process);
  },

  /** As many entries as fit in `room` bytes, at `overhead` each besides the name. */
  getdents(process: Process, fd: number, room: number, overhead: number): DirectoryEntry[] | Errno {
    const file = process.descriptors.get(fd);
    if (!file?.readable) return EBADF;
    if (!(file instanceof DirectoryFile)) return ENOTDIR;
    const entries = atFile(process, 'readdir', file) || file.list(process, process.kernel.memory, room, overhead);
    if (!isErrno(entries)) process.charge(FUEL_PER_TRANSFER * entries.length);
    if (!isErrno(entries)) process.kernel.watches?.used(file, WatchEvent.access);
    return entries;
  },
};

import { EBADF, EINVAL, ENODEV, EOVERFLOW, type Errno, ETIMEDOUT, isErrno } from '../../base/errno.ts';
import { RegularFile } from '../files/volume-file.ts';
import { MAX_DESCRIPTORS } from '../limits.ts';
import { Descriptors } from '../process/descriptors.ts';
import type { Process } from '../process/process.ts';

const MAX_COUNT = 2 ** 31 - 1;
const bytes = new Uint8Array(4);
const count = new DataView(bytes.buffer);

/** A named semaphore's count is the start of its file, which Linux would map into each process. */
export const semaphoreCalls = {
  /** Returns a handle, which is the same for each descriptor of one file. */
  attachSemaphore(process: Process, fd: number): number | Errno {
    const file = process.descriptors.get(fd);
    if (!file?.readable || !file.writable) return EBADF;
    const { inode } = file;
    if (!(file instanceof RegularFile) || inode.virtual || process.mounts?.around(inode)) return ENODEV;
    if (inode.size < bytes.length) return EINVAL;
    process.semaphores ??= new Descriptors(() => {});
    const { semaphores } = process;
    const handle = semaphores.numbers().find((known) => semaphores.get(known)?.inode.ino === inode.ino);
    const free = handle ?? semaphores.free(MAX_DESCRIPTORS);
    return isErrno(free) ? free : semaphores.put(free, file, true);
  },

  detachSemaphore: (process: Process, handle: number): Errno | 0 => process.semaphores?.close(handle) ?? EBADF,

  /** Returns the new count. A negative timeout never ends. */
  addToSemaphore(process: Process, handle: number, change: number, timeoutMs: number): number | Errno {
    const { kernel, volume } = process;
    const inode = process.semaphores?.get(handle)?.inode;
    if (inode?.data?.read(0, bytes, 0, bytes.length) !== bytes.length) return EINVAL;
    const value = count.getUint32(0, true) + change;
    if (value > MAX_COUNT) return EOVERFLOW;
    if (value < 0) {
      const deadline = process.deadlineAfter(timeoutMs);
      return kernel.clock.monotonic() >= deadline ? ETIMEDOUT : process.block(kernel.semaphorePosted, deadline);
    }
    count.setUint32(0, value, true);
    const written = change === 0 ? 0 : volume.write(inode, 0, bytes, 0, bytes.length);
    if (change > 0) kernel.semaphorePosted.wakeAll();
    return isErrno(written) ? written : value;
  },
};

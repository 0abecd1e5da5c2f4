import { EIO, type Errno, isErrno } from '../base/errno.ts';
import { FileData } from '../fs/file-data.ts';
import type { LoadedEntry } from '../fs/image/system-image.ts';
import type { Inode, Source } from '../fs/inode.ts';
import { Populator } from '../fs/populate.ts';
import type { Kernel } from './kernel.ts';
import type { Process } from './process/process.ts';
import type { Thread } from './process/thread.ts';
import { WaitQueue } from './wait-queue.ts';

/** A file's bytes, a folder's members, or why there are none. */
export type Loaded = Uint8Array | readonly LoadedEntry[] | Errno;

interface Load {
  readonly done: WaitQueue;
  readonly waiters: Set<Thread>;
}

/** Whatever has to come from the host before a call can go on: lazy files and folders, and programs. */
export class Sources {
  readonly #loads = new Map<string, Load>();
  /** A failure goes to those who waited for it. Anyone later tries afresh. */
  readonly #failures = new WeakMap<Thread, { readonly key: string; readonly errno: Errno }>();

  constructor(readonly kernel: Kernel) {}

  get pending(): boolean {
    return this.#loads.size > 0;
  }

  /** Puts the process to sleep until the load named `key` has finished, and starts that if nobody has. */
  await(process: Process, key: string, start: (finish: (failure: Errno | 0) => void) => void): Errno {
    const failure = this.#failures.get(process.thread);
    this.#failures.delete(process.thread);
    if (failure?.key === key) return failure.errno;

    const known = this.#loads.get(key);
    const load = known ?? { done: new WaitQueue(), waiters: new Set() };
    this.#loads.set(key, load);
    load.waiters.add(process.thread);
    const blocked = process.sleep(load.done);
    if (known) return blocked;
    start((errno) => {
      if (this.#loads.get(key) === load) this.#loads.delete(key);
      if (errno) for (const waiter of load.waiters) this.#failures.set(waiter, { key, errno });
      load.done.wakeAll();
      this.kernel.host.workArrived();
    });
    return blocked;
  }

  /** Stops waiting for a load. Returns whether there was one. */
  forget(key: string): boolean {
    return this.#loads.delete(key);
  }

  isAwaitedBy(processes: ReadonlySet<Process>): boolean {
    return [...this.#loads.values()].some(({ waiters }) =>
      [...waiters].some((waiter) => processes.has(waiter.process)),
    );
  }

  load(process: Process, inode: Inode): Errno {
    const { volume, host } = this.kernel;
    return this.await(process, `inode ${inode.ino}`, (finish) => {
      volume.hold(inode);
      host.load(inode.source as Source, inode.isDirectory, (loaded) => {
        const failure = isErrno(loaded) ? loaded : this.#fill(volume.current(inode), loaded);
        volume.release(inode);
        finish(failure);
      });
    });
  }

  #fill(inode: Inode, loaded: Uint8Array | readonly LoadedEntry[]): Errno | 0 {
    const { volume, image } = this.kernel;
    if (!inode.source) return 0;
    if (inode.source.kind === 'asset') {
      image.fill(inode, loaded);
      return 0;
    }
    if (loaded instanceof Uint8Array) return inode.data ? volume.replaceContents(inode, FileData.of(loaded)) : EIO;

    const { mtime, ctime } = inode;
    const populator = new Populator(volume, mtime);
    for (const entry of loaded) {
      const result = volume.current(inode).entries?.has(entry.path) ? 0 : populator.put(inode, entry);
      if (isErrno(result)) return result;
    }
    Object.assign(volume.edit(inode), { source: undefined, mtime, ctime });
    return 0;
  }
}

import { ENOSPC, type Errno } from '../../fs/errno.ts';
import { FileData } from '../../fs/file-data.ts';
import type { Inode } from '../../fs/inode.ts';
import { type MountSource, mountSourceOf } from '../../fs/mounted.ts';
import type { Kernel } from '../kernel.ts';
import type { Process } from '../process.ts';
import { Merge } from './merge.ts';
import type { Block } from './messages.ts';
import { ReadAhead } from './read-ahead.ts';

export const BLOCK_LENGTH = 1024 * 1024;
/** A running script notices the host's changes within this time. */
const EPOCH_MS = 1000;

/** The kernel's side of mounts. What the host has said is trusted for one epoch. */
export class Mounts {
  #epoch = 0;
  #epochStart = 0;
  /** For each folder, the epoch in which it was last listed. */
  readonly #listed = new Map<number, number>();
  readonly #readAhead = new ReadAhead();

  constructor(readonly kernel: Kernel) {}

  get epoch(): number {
    if (this.kernel.lastSeenTime - this.#epochStart > EPOCH_MS) this.expire();
    return this.#epoch;
  }

  /** The host may have changed its files. */
  expire(): void {
    this.#epoch++;
    this.#epochStart = this.kernel.lastSeenTime;
  }

  /** Brings a folder up to date, or a file's contents into the sandbox. */
  load(process: Process, inode: Inode, source: MountSource): Errno {
    if (!inode.isDirectory) return inode.data ? this.#takeOver(process, inode, source) : 0;
    const isFresh = source.version !== undefined && (this.#listed.get(inode.ino) ?? -1) >= this.#horizon(process);
    return isFresh || inode.nlink === 0 ? 0 : this.#list(process, inode, source);
  }

  /** One block of a file, which is not kept here. */
  read(process: Process, file: Inode, offset: number): Block | Errno {
    const { volume, host } = this.kernel;
    const source = mountSourceOf(file) as MountSource;
    const ready = this.#readAhead.take(file.ino, offset, this.#horizon(process));
    if (ready) {
      if (ready.fileSize !== source.size) volume.edit(file).source = { ...source, size: ready.fileSize };
      return ready;
    }
    return this.#await(process, `block ${file.ino} ${offset}`, (finish, epoch) => {
      const files = [file, ...(offset === 0 ? this.#readAhead.plan(volume, file, epoch) : [])];
      const ahead = files.slice(1).map((next) => next.source?.key as string);
      host.readMounted({ source, offset, length: BLOCK_LENGTH, ahead }, (blocks) => {
        if (typeof blocks !== 'number')
          for (const [at, block] of blocks.entries())
            if (block) this.#readAhead.put(files[at].ino, offset, epoch, block, at > 0);
        finish(typeof blocks === 'number' ? blocks : 0);
      });
    });
  }

  /** A call that has had to wait makes do with the epoch in which it began, so that it always gets further. */
  #horizon(process: Process): number {
    return process.call?.mountEpoch ?? this.epoch;
  }

  #await(process: Process, key: string, start: (finish: (failure: Errno) => void, epoch: number) => void): Errno {
    const { epoch } = this;
    process.continuedCall().mountEpoch ??= epoch;
    return this.kernel.sources.await(process, key, (finish) => start(finish, epoch));
  }

  /**
   * On a writable mount, the host tells a script's changes from its own by where journals end: so one ends before a
   * question, and one just after the answer.
   */
  #askAbout(
    process: Process,
    inode: Inode,
    { writable }: MountSource,
    ask: (answered: (apply: (present: Inode) => Errno) => void, epoch: number) => void,
  ): Errno {
    const { volume, host } = this.kernel;
    return this.#await(process, `inode ${inode.ino}`, (finish, epoch) => {
      volume.hold(inode);
      if (writable) host.cutJournal();
      ask((apply) => {
        const failure = apply(volume.current(inode));
        volume.release(inode);
        if (writable) host.cutJournal();
        finish(failure);
      }, epoch);
    });
  }

  #list(process: Process, folder: Inode, source: MountSource): Errno {
    const { volume, host } = this.kernel;
    const askedAt = process.now();
    return this.#askAbout(process, folder, source, (answered, epoch) =>
      host.listMounted(source, (listing) =>
        answered((present) => {
          if (typeof listing === 'number') return listing;
          if (present.nlink === 0 || present.source?.key !== source.key) return 0;
          const failure = new Merge(volume, source, listing, askedAt).into(present);
          if (!failure) this.#listed.set(folder.ino, epoch);
          return failure;
        }),
      ),
    );
  }

  #takeOver(process: Process, file: Inode, source: MountSource): Errno {
    const { volume, host } = this.kernel;
    if (!volume.hasRoomFor(0, file.size)) return ENOSPC;
    return this.#askAbout(process, file, source, (answered) =>
      host.readMounted({ source, offset: 0, length: Infinity, ahead: [] }, (blocks) =>
        answered((present) => {
          if (typeof blocks === 'number') return blocks;
          return present.source ? volume.replaceContents(present, FileData.of((blocks[0] as Block).bytes)) : 0;
        }),
      ),
    );
  }
}

import { ENOSPC, type Errno } from '../../base/errno.ts';
import { FileData } from '../../fs/file-data.ts';
import type { Inode } from '../../fs/inode.ts';
import { type MountSource, mountSourceOf } from '../../fs/mounted.ts';
import type { Kernel } from '../kernel.ts';
import type { Process } from '../process/process.ts';
import { GuessWindow } from './guess-window.ts';
import { Merge } from './merge.ts';
import type { Block, Listing } from './messages.ts';
import { ReadAhead } from './read-ahead.ts';

/** A running script notices the host's changes within this time. */
const EPOCH_MS = 1000;
/** So many listings are only the way to one file. */
const PATH_LENGTH = 6;
const MAX_FOLDERS = 32;
const INODES_SEARCHED = 2048;

/** The kernel's side of mounts. What the host has said is trusted for one epoch. */
export class Mounts {
  #epoch = 0;
  #epochStart = 0;
  /** For each folder, the epoch in which it was last listed. */
  readonly #listed = new Map<number, number>();
  readonly #guessed = new Set<number>();
  readonly #onTheirWay = new Set<number>();
  /** When the first of the latest guesses is used, the folders after the last are asked for. */
  #latest: readonly Inode[] = [];
  readonly #window = new GuessWindow(PATH_LENGTH, MAX_FOLDERS);
  readonly #readAhead: ReadAhead;

  constructor(readonly kernel: Kernel) {
    this.#readAhead = new ReadAhead(kernel);
  }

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
    if (this.#guessed.delete(inode.ino) && isFresh) {
      this.#window.used();
      // When an answer that nobody waits for arrives is a matter of timing, which a writable mount's journals rely on.
      if (inode.ino === this.#latest[0]?.ino && !source.writable && !this.kernel.deterministic)
        this.#listAhead(process, source);
    }
    return isFresh || inode.nlink === 0 ? 0 : this.#list(process, inode, source);
  }

  /** One block of a file, which is not kept here. */
  read(process: Process, file: Inode, offset: number): Block | Errno {
    const { volume } = this.kernel;
    const source = mountSourceOf(file) as MountSource;
    const ready = this.#readAhead.take(file, offset, this.#horizon(process));
    if (ready) {
      if (ready.fileSize !== source.size) volume.edit(file).source = { ...source, size: ready.fileSize };
      return ready;
    }
    return this.#await(process, `block ${file.ino} ${offset}`, (finish, epoch) =>
      this.#readAhead.fetch(file, offset, epoch, finish),
    );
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
    return this.#askAbout(process, folder, source, (answered, epoch) => {
      const guesses = this.#onTheirWay.has(folder.ino) ? [] : this.#foldersAfter(folder, source, epoch);
      this.#askForListings(process, folder, guesses, epoch, answered);
    });
  }

  /** The host lists the next folders while the program works on the last ones. */
  #listAhead(process: Process, source: MountSource): void {
    const { epoch } = this;
    const guesses = this.#foldersAfter(this.#latest.at(-1) as Inode, source, epoch);
    if (guesses.length > 0) this.#askForListings(process, undefined, guesses, epoch, (apply) => apply());
  }

  #askForListings(
    process: Process,
    needed: Inode | undefined,
    guesses: readonly Inode[],
    epoch: number,
    answered: (apply: () => Errno) => void,
  ): void {
    const { volume, host } = this.kernel;
    const askedAt = process.now();
    const folders = needed ? [needed, ...guesses] : guesses;
    const sources = folders.map(mountSourceOf) as MountSource[];
    const merge = (listing: Listing | Errno, at: number): Errno => {
      if (typeof listing === 'number') return listing;
      const present: Inode | undefined = volume.get(folders[at].ino);
      // It has been removed meanwhile, or another answer has come first.
      if (!present?.nlink || present.source !== sources[at]) return 0;
      const isGuess = folders[at] !== needed;
      if (isGuess && !volume.hasRoomFor(volume.usage.files + listing.entries.length, 0)) return 0;
      const failure = new Merge(volume, sources[at], listing, askedAt).into(present);
      if (failure) return failure;
      this.#listed.set(present.ino, epoch);
      if (isGuess) this.#guessed.add(present.ino);
      return 0;
    };
    for (const { ino } of guesses) this.#onTheirWay.add(ino);
    host.listMounted(sources, (listings) => {
      for (const { ino } of guesses) this.#onTheirWay.delete(ino);
      // The host may leave out the last guesses.
      const given = typeof listings === 'number' ? [] : folders.slice(needed ? 1 : 0, listings.length);
      this.#window.guessed(given.length);
      if (given.length > 0) this.#latest = given;
      answered(() => (typeof listings === 'number' ? listings : listings.map(merge)[0]));
    });
  }

  /** The folders that a program which walks the tree will probably list next. */
  #foldersAfter(folder: Inode, { mount }: MountSource, epoch: number): Inode[] {
    const wanted = this.#window.missed(epoch);
    const found: Inode[] = [];
    for (let ino = folder.ino + 1; found.length < wanted && ino < folder.ino + INODES_SEARCHED; ino++) {
      const next: Inode | undefined = this.kernel.volume.get(ino);
      if (!next?.entries || mountSourceOf(next)?.mount !== mount) continue;
      if (this.#listed.get(ino) !== epoch && !this.#onTheirWay.has(ino)) found.push(next);
    }
    return found;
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

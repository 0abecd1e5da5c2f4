import type { ByteString } from '../../base/bytes.ts';
import { type HostEntry, isWithin } from '../../fs/mounted.ts';
import type { Handle } from '../../kernel/mounts/messages.ts';
import { failure, type HostFile } from './backend.ts';

/** So that a script cannot use up the host's descriptors. */
const MAX_OPEN_FILES = 1024;

/** What all the openings of one file for writing know of it. */
interface Watch {
  /** Its size and time after the sandbox last changed it. */
  stamp: string;
  /** How often somebody else has been seen to. */
  intrusions: number;
  users: number;
}

export interface HeldFile {
  readonly file: HostFile;
  /** Absent once it has been removed. */
  path: ByteString | undefined;
  readonly openedAs: ByteString;
  handles: number;
  watch?: Watch;
  /** How many intrusions the program has taken into account. */
  intrusions: number;
}

/** Both sides have written to one file in place. */
export class Clash extends Error {
  readonly code = 'ESTALE';

  constructor(readonly path: ByteString) {
    super('the host has written to it while the sandbox had it open for writing');
  }
}

/** A name or a mode may change without harm, so ctime is left out. */
const stampOf = ({ size, mtime }: HostEntry): string => `${size} ${mtime.sec}.${mtime.nsec}`;

/** The files that the host has open for one sandbox's mount, and whether anybody else writes to them. */
export class OpenFiles {
  readonly #open = new Map<Handle, HeldFile>();
  readonly #watches = new Map<unknown, Watch>();
  /** A program relies on these staying as it has read them. */
  readonly #locked = new Set<HeldFile>();

  async add(handle: Handle, path: ByteString, open: () => Promise<HostFile>): Promise<HeldFile> {
    if (this.#open.size >= MAX_OPEN_FILES) throw failure('ENFILE', 'too many files of the mount are open');
    const opened = { file: await open(), path, openedAs: path, handles: 1, intrusions: 0 };
    this.#open.set(handle, opened);
    return opened;
  }

  share(handle: Handle, of: Handle): void {
    const opened = this.get(of);
    opened.handles++;
    this.#open.set(handle, opened);
  }

  get(handle: Handle): HeldFile {
    const opened = this.#open.get(handle);
    if (!opened) throw failure('EBADF', 'it is not open');
    return opened;
  }

  /** For messages. */
  pathOf(handle: Handle): ByteString {
    const opened = this.#open.get(handle);
    return opened?.path ?? opened?.openedAs ?? '';
  }

  async close(handle: Handle): Promise<void> {
    const opened = this.#open.get(handle);
    if (!opened || !this.#open.delete(handle) || --opened.handles > 0) return;
    this.#locked.delete(opened);
    if (opened.watch && --opened.watch.users === 0) this.#watches.delete(opened.file.identity);
    await opened.file.close();
  }

  get handles(): Handle[] {
    return [...this.#open.keys()];
  }

  wasOpenedToWrite(handle: Handle): boolean {
    return this.#open.get(handle)?.watch !== undefined;
  }

  /** With no `to`, it has been removed. */
  moved(from: ByteString, to: ByteString | undefined): void {
    for (const opened of this.#open.values())
      if (opened.path !== undefined && isWithin(opened.path, from))
        opened.path = to && to + opened.path.slice(from.length);
  }

  /** Begins to look out for other writers, or makes do with what they have written so far. */
  async watch(opened: HeldFile): Promise<void> {
    const { identity } = opened.file;
    if (!opened.watch) {
      opened.watch = this.#watches.get(identity) ?? { stamp: '', intrusions: 0, users: 0 };
      opened.watch.users++;
      this.#watches.set(identity, opened.watch);
    }
    opened.intrusions = await this.#intrusionsInto(opened);
  }

  async setLocked(handle: Handle, isLocked: boolean): Promise<void> {
    const opened = this.get(handle);
    this.#locked.delete(opened);
    if (!isLocked || !opened.watch) return;
    await this.watch(opened);
    this.#locked.add(opened);
  }

  /** Throws Clash if somebody else has written to it since it was opened or locked. */
  async checkAlone(opened: HeldFile): Promise<void> {
    if ((await this.#intrusionsInto(opened)) !== opened.intrusions) throw new Clash(opened.path ?? opened.openedAs);
  }

  /** What a program makes of a locked file, such as SQLite's journal, is wrong too once that has changed. */
  async checkLocked(): Promise<void> {
    for (const opened of this.#locked) await this.checkAlone(opened);
  }

  /** Runs a change that the sandbox makes to a file, which gives the file's entry after it. */
  async changing(
    identity: unknown,
    before: () => Promise<HostEntry | undefined>,
    change: () => Promise<HostEntry>,
  ): Promise<HostEntry> {
    const watch = this.#watches.get(identity);
    const found = watch && (await before());
    if (watch && found) this.#see(watch, found);
    const entry = await change();
    if (watch) watch.stamp = stampOf(entry);
    return entry;
  }

  async #intrusionsInto({ file, watch }: HeldFile): Promise<number> {
    return watch ? this.#see(watch, await file.stat()) : 0;
  }

  #see(watch: Watch, entry: HostEntry): number {
    if (watch.stamp !== stampOf(entry)) watch.intrusions++;
    watch.stamp = stampOf(entry);
    return watch.intrusions;
  }
}

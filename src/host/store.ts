import { concatBytes, NO_BYTES } from '../base/bytes.ts';
import * as is from '../base/checks.ts';
import { invalid, messageOf, SandboxError } from '../base/errors.ts';
import { inSlices } from '../base/slices.ts';
import { applyStored, checkRecord, encodeJournals, linkOf } from '../fs/formats/stored-journal.ts';
import type { Journal } from '../fs/journal.ts';
import type { Volume } from '../fs/volume.ts';
import type { EventLoop } from '../platform/types.ts';
import { isFirstPatch } from '../protocol/patches.ts';
import type { JournalSaver } from './save-gate.ts';

/** Where a sandbox keeps its files: a list of opaque records. Calls never overlap. Each must happen whole or not at all. */
export interface Store {
  /** Called first. It may refuse, if another sandbox has the store. */
  open?(): void | Promise<void>;
  /** The records, oldest first. With none, the sandbox starts from its other options. */
  load(): Iterable<Uint8Array> | AsyncIterable<Uint8Array> | Promise<Iterable<Uint8Array>>;
  /** Adds a record of what has changed. */
  append(record: Uint8Array): void | Promise<void>;
  /** Puts one record in place of all. */
  replace(record: Uint8Array): void | Promise<void>;
  /** Called last, if `open` did not refuse. */
  close?(): void | Promise<void>;
}

export const storeRule: is.Rule = [
  'an object with the methods load, append and replace',
  (value) => ['load', 'append', 'replace'].every((method) => is.having('', method)[1](value)),
];

/** About what an inode takes in a record, besides its contents. */
const BYTES_PER_FILE = 100;
/** So that a small sandbox is not rewritten at every change. */
const SLACK_BYTES = 256 * 1024;

type End = NonNullable<ReturnType<typeof linkOf>>;

/** For each store, how often a sandbox of this process has written to it. */
const writeCounts = new WeakMap<Store, number>();

const secondWriter = (): SandboxError => new SandboxError('CONFLICT', 'another sandbox has written to the store');

/** Why a record cannot follow those whose links are given. */
function breakIn(earlier: readonly (End | undefined)[], link: End | undefined): Error | undefined {
  const last = earlier.at(-1);
  if (earlier.length > 0 && !link !== !last)
    return new SandboxError('CONFLICT', 'two releases have written to the store at once');
  if (!link || (link.position === earlier.length && link.previous === (last?.checksum ?? 0))) return undefined;
  if (link.position > earlier.length) return new Error('a record before it is missing, or out of order');
  if (earlier[link.position]?.checksum === link.checksum) return new Error('it is there twice');
  return new SandboxError('CONFLICT', 'two sandboxes have written to the store at once');
}

/** Writes a sandbox's journals to its store, and starts that afresh when less than half of it still counts. */
export class StoreWriter implements JournalSaver {
  isBehind = false;
  /** Infinite when the store does not hold what the next journal builds on. */
  #storedBytes = Infinity;
  /** The last record that was loaded or written. */
  #end: End | undefined;
  #loadedEnd: End | undefined;
  #writeCount = 0;
  #isOpen = false;
  /** All since the last that needs none before it. */
  #patches: Uint8Array[] = [];
  readonly #writer = crypto.getRandomValues(new Uint32Array(1))[0];

  /** `volume` is the host's copy of the files. */
  constructor(
    readonly store: Store,
    readonly volume: Volume,
    readonly loop: EventLoop,
    /** Whether it keeps the processes too. */
    readonly isLive: boolean,
  ) {}

  /** The processes that it holds, if any. */
  get patches(): Uint8Array | undefined {
    return this.#patches.length > 0 ? concatBytes(this.#patches) : undefined;
  }

  /** Returns whether there was anything to restore. */
  async restore(): Promise<boolean> {
    const { store, volume, loop } = this;
    await store.open?.();
    this.#isOpen = true;
    this.#writeCount = writeCounts.get(store) ?? 0;
    const links: (End | undefined)[] = [];
    let bytes = 0;
    for await (const record of await store.load()) {
      try {
        await inSlices(loop, checkRecord(record));
        const fault = breakIn(links, linkOf(record));
        if (fault) throw fault;
        const patch = await inSlices(loop, applyStored(volume, record));
        if (patch && this.isLive) this.#keep(patch);
        else this.#patches = [];
      } catch (error) {
        const message = `cannot open record ${links.length + 1} of the store: ${messageOf(error)}`;
        throw error instanceof SandboxError ? new SandboxError(error.code, message) : invalid(message);
      }
      links.push(linkOf(record));
      bytes += record.length;
    }
    if (this.#patches.length === 0) volume.dropOrphans();
    this.#end = this.#loadedEnd = links.at(-1);
    // Records of the first version are replaced with the first change.
    if (this.#end) this.#storedBytes = bytes;
    return links.length > 0;
  }

  /** Without a journal, it stores everything. */
  async save(journal?: Journal, patch?: Uint8Array): Promise<void> {
    const { store, volume, isLive } = this;
    if (patch && isLive) this.#keep(patch);
    const patchBytes = this.#patches.reduce((total, { length }) => total + length, 0);
    const neededBytes = volume.usage.bytes + volume.usage.files * BYTES_PER_FILE + patchBytes;
    const stored = this.#storedBytes;
    const end = journal && stored <= 2 * neededBytes + SLACK_BYTES ? this.#end : undefined;
    const link = { position: end ? end.position + 1 : 0, previous: end?.checksum ?? 0, writer: this.#writer };
    this.#storedBytes = Infinity;
    this.isBehind = true;
    try {
      const journals =
        journal && end ? { next: () => ({ done: true as const, value: journal }) } : volume.wholeJournals(isLive);
      const patches = end ? [patch ?? NO_BYTES] : this.#patches;
      const record = await inSlices(this.loop, encodeJournals(volume, journals, link, isLive ? patches : undefined));
      if (!end) await this.#checkEnd();
      if ((writeCounts.get(store) ?? 0) !== this.#writeCount) throw secondWriter();
      writeCounts.set(store, ++this.#writeCount);
      const written = linkOf(record);
      const { length } = record;
      await (end ? store.append(record) : store.replace(record));
      this.#end = written;
      this.#storedBytes = (end ? stored : 0) + length;
      this.isBehind = false;
    } catch (cause) {
      const code = cause instanceof SandboxError && cause.code === 'CONFLICT' ? 'CONFLICT' : 'WRITE_FAILED';
      throw new SandboxError(code, `cannot write to the store: ${messageOf(cause)}`, { cause });
    }
  }

  async close(): Promise<void> {
    if (this.#isOpen) await this.store.close?.();
    this.#isOpen = false;
  }

  #keep(patch: Uint8Array): void {
    if (isFirstPatch(patch)) this.#patches = [];
    if (patch.length > 0) this.#patches.push(patch);
  }

  /** Another process's records would show when the store is next opened, but not once they had been replaced. */
  async #checkEnd(): Promise<void> {
    if (this.store.open || !this.#end) return;
    let last: Uint8Array | undefined;
    for await (const record of await this.store.load()) last = record;
    const end = last && linkOf(last);
    if (end && end.writer !== this.#writer && end.checksum !== this.#loadedEnd?.checksum) throw secondWriter();
  }
}

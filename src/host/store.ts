import * as is from '../base/checks.ts';
import { invalid, messageOf, SandboxError } from '../base/errors.ts';
import { decodeJournal, encodeJournal } from '../fs/formats/stored-journal.ts';
import type { Journal } from '../fs/journal.ts';
import type { Volume } from '../fs/volume.ts';
import type { SandboxLink } from './sandbox-link.ts';

/** Where a sandbox keeps its files: a list of opaque records. Calls never overlap. Each must happen whole or not at all. */
export interface Store {
  /** The records, oldest first. With none, the sandbox starts from its other options. */
  load(): Iterable<Uint8Array> | AsyncIterable<Uint8Array> | Promise<Iterable<Uint8Array>>;
  /** Adds a record of what has changed. */
  append(record: Uint8Array): void | Promise<void>;
  /** Puts one record in place of all. */
  replace(record: Uint8Array): void | Promise<void>;
}

export const storeRule: is.Rule = [
  'an object with the methods load, append and replace',
  (value) => ['load', 'append', 'replace'].every((method) => is.having('', method)[1](value)),
];

/** About what an inode takes in a record, besides its contents. */
const BYTES_PER_FILE = 160;
/** So that a small sandbox is not rewritten at every change. */
const SLACK_BYTES = 256 * 1024;

/** Writes a sandbox's journals to its store, and starts that afresh when less than half of it still counts. */
export class StoreWriter {
  /** Infinite when the store does not hold what the next journal builds on. */
  #storedBytes = Infinity;

  /** `volume` is the host's copy of the files. */
  constructor(
    readonly store: Store,
    readonly volume: Volume,
  ) {}

  /** Returns whether there was anything to restore. */
  async restore(): Promise<boolean> {
    let count = 0;
    let bytes = 0;
    for await (const record of await this.store.load()) {
      count++;
      try {
        this.volume.apply(decodeJournal(this.volume, record));
      } catch (error) {
        throw invalid(`cannot open record ${count} of the store: ${messageOf(error)}`);
      }
      bytes += record.length;
    }
    this.volume.dropOrphans();
    if (count > 0) this.#storedBytes = bytes;
    return count > 0;
  }

  /** Stores the files that a new sandbox starts with, and from then on every change. Nothing may be running yet. */
  async attach({ saves }: SandboxLink): Promise<void> {
    saves.savers.push((journal) => this.#save(journal));
    if (this.#storedBytes < Infinity) return;
    await this.#save().catch((cause: Error) => {
      throw new SandboxError('WRITE_FAILED', cause.message, { cause });
    });
  }

  /** Without a journal, it stores everything. */
  async #save(journal?: Journal): Promise<void> {
    const { store, volume } = this;
    const liveBytes = volume.usage.bytes + volume.usage.files * BYTES_PER_FILE;
    const stored = this.#storedBytes;
    const appends = journal !== undefined && stored <= 2 * liveBytes + SLACK_BYTES;
    const record = encodeJournal(volume, appends ? journal : volume.wholeJournal());
    this.#storedBytes = Infinity;
    try {
      await (appends ? store.append(record) : store.replace(record));
    } catch (cause) {
      throw new Error(`cannot write to the store: ${messageOf(cause)}`, { cause });
    }
    this.#storedBytes = (appends ? stored : 0) + record.length;
  }
}

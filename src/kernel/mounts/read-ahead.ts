import type { ByteString } from '../../base/bytes.ts';
import { isErrno } from '../../base/errno.ts';
import type { Inode } from '../../fs/inode.ts';
import { stampOf } from '../../fs/versions.ts';
import type { Channel } from './channel.ts';
import { GuessWindow } from './guess-window.ts';
import type { HostView } from './host-view.ts';

const MAX_FILES = 96;
const MAX_FILE_BYTES = 128 * 1024;
const MAX_BATCH_BYTES = 1024 * 1024;
const MAX_HELD_BYTES = 8 * 1024 * 1024;
/** So that empty files count too. */
const BYTES_PER_FILE = 256;

interface Held {
  readonly bytes: Uint8Array;
  readonly stamp: string;
  readonly epoch: number;
}

/**
 * Small files that have come from the host and not been opened yet. A program that reads file after file gets them in
 * batches, and the host reads each batch while the program works on the one before.
 */
export class ReadAhead {
  readonly #held = new Map<number, Held>();
  readonly #onTheirWay = new Set<number>();
  readonly #window = new GuessWindow(1, MAX_FILES);
  #heldBytes = 0;
  /** When the first of the latest guesses is used, the files after the last are asked for. */
  #latest: readonly Inode[] = [];

  constructor(
    readonly channel: Channel,
    readonly view: HostView,
  ) {}

  isOnItsWay(file: Inode): boolean {
    return this.#onTheirWay.has(file.ino);
  }

  take(file: Inode, oldestEpoch: number): Uint8Array | undefined {
    const { channel } = this;
    const held = this.#drop(file.ino);
    if (!held || held.epoch < oldestEpoch || held.stamp !== stampOf(file)) return undefined;
    this.#window.used();
    // When an answer that nobody waits for arrives is a matter of timing.
    if (file.ino === this.#latest[0]?.ino && !channel.kernel.deterministic && !channel.isRenaming)
      this.guessAfter(this.#latest.at(-1) as Inode, channel.epoch);
    return held.bytes;
  }

  /** Members were numbered as they were listed, in the order of their names. */
  guessAfter(after: Inode, epoch: number): void {
    const { view } = this;
    const end = after.ino + this.#window.missed(epoch);
    const files: Inode[] = [];
    const paths: ByteString[] = [];
    for (let ino = after.ino + 1, bytes = 0; ino <= end && bytes < MAX_BATCH_BYTES; ino++) {
      const next = view.volume.cached.get(ino);
      if (!next?.data || !next.nlink || next.origin?.mount !== view.spec.mount || next.size > MAX_FILE_BYTES) continue;
      const path = view.pathOf(next);
      if (path === undefined || this.#held.get(ino)?.epoch === epoch || this.#onTheirWay.has(ino)) continue;
      // Only its size is checked, so that must have been seen lately.
      if (view.knownAt(view.volume.get(next.parent), next.name)?.epoch !== epoch) continue;
      files.push(next);
      paths.push(path);
      bytes += next.size;
    }
    if (files.length === 0) return;
    this.#window.guessed(files.length);
    this.#latest = files;
    const stamps = files.map(stampOf);
    for (const { ino } of files) this.#onTheirWay.add(ino);
    this.channel.send(view.spec.mount, 'readAhead', [paths, files.map(({ size }) => size)], (answers) => {
      for (const [at, { ino }] of files.entries()) {
        this.#onTheirWay.delete(ino);
        const bytes = isErrno(answers) ? undefined : answers[at];
        if (bytes) this.#put(ino, { bytes, stamp: stamps[at], epoch });
      }
    });
  }

  #put(ino: number, held: Held): void {
    this.#drop(ino);
    this.#held.set(ino, held);
    this.#heldBytes += held.bytes.length + BYTES_PER_FILE;
    if (this.#heldBytes > MAX_HELD_BYTES)
      for (const oldest of this.#held.keys()) if (this.#heldBytes > MAX_HELD_BYTES / 2) this.#drop(oldest);
  }

  #drop(ino: number): Held | undefined {
    const held = this.#held.get(ino);
    if (held) this.#heldBytes -= held.bytes.length + BYTES_PER_FILE;
    this.#held.delete(ino);
    return held;
  }
}

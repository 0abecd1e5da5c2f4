import type { Errno } from '../../base/errno.ts';
import type { Inode } from '../../fs/inode.ts';
import { type MountSource, mountSourceOf } from '../../fs/mounted.ts';
import type { Kernel } from '../kernel.ts';
import { GuessWindow } from './guess-window.ts';
import type { Block } from './messages.ts';

export const BLOCK_LENGTH = 1024 * 1024;
const MAX_FILES = 96;
const MAX_FILE_BYTES = 128 * 1024;
const MAX_BATCH_BYTES = 1024 * 1024;
const MAX_HELD_BYTES = 8 * 1024 * 1024;
/** So that empty files count too. */
const BYTES_PER_BLOCK = 256;

interface Held {
  readonly block: Block;
  readonly epoch: number;
  readonly guessed: boolean;
}

/**
 * Blocks that have come from the host and not been read yet. A program that reads file after file gets them in batches,
 * and the host reads each batch while the program works on the one before.
 */
export class ReadAhead {
  readonly #held = new Map<string, Held>();
  readonly #onTheirWay = new Set<number>();
  readonly #window = new GuessWindow(1, MAX_FILES);
  #heldBytes = 0;
  #epoch = 0;
  /** When the first of the latest guesses is used, the files after the last are asked for. */
  #latest: readonly Inode[] = [];

  constructor(readonly kernel: Kernel) {}

  /** Gets a block, for `take`. */
  fetch(file: Inode, offset: number, epoch: number, done: (failure: Errno) => void): void {
    const guesses = offset === 0 && !this.#onTheirWay.has(file.ino) ? this.#plan(file, epoch) : [];
    this.#ask([file, ...guesses], offset, epoch, done);
  }

  take(file: Inode, offset: number, oldestEpoch: number): Block | undefined {
    const held = this.#drop(`${file.ino} ${offset}`);
    if (!held || held.epoch < oldestEpoch) return undefined;
    if (held.guessed) this.#window.used();
    // When an answer that nobody waits for arrives is a matter of timing.
    if (file.ino === this.#latest[0]?.ino && !this.kernel.deterministic) {
      const guesses = this.#plan(this.#latest.at(-1) as Inode, this.#epoch);
      if (guesses.length > 0) this.#ask(guesses, 0, this.#epoch, undefined);
    }
    return held.block;
  }

  #ask(files: readonly Inode[], offset: number, epoch: number, done: ((failure: Errno) => void) | undefined): void {
    const [source, ...others] = files.map(mountSourceOf) as MountSource[];
    const request = { source, offset, length: BLOCK_LENGTH, ahead: others.map(({ key }) => key) };
    for (const { ino } of files) this.#onTheirWay.add(ino);
    this.kernel.host.readMounted(request, (blocks) => {
      // The one that is waited for goes in last, so that it is the last to make room.
      for (const [at, { ino }] of [...files.entries()].reverse()) {
        this.#onTheirWay.delete(ino);
        const block = typeof blocks === 'number' ? undefined : blocks[at];
        if (block) this.#put(`${ino} ${offset}`, { block, epoch, guessed: at > 0 || !done });
      }
      done?.(typeof blocks === 'number' ? blocks : 0);
    });
  }

  /** Members were numbered as they were listed, in the order of their names. */
  #plan(after: Inode, epoch: number): Inode[] {
    if (epoch !== this.#epoch) for (const [key, held] of this.#held) if (held.guessed) this.#drop(key);
    this.#epoch = epoch;
    const end = after.ino + this.#window.missed(epoch);
    const mount = mountSourceOf(after)?.mount;
    const guesses: Inode[] = [];
    for (let ino = after.ino + 1, bytes = 0; ino <= end && bytes < MAX_BATCH_BYTES && mount !== undefined; ino++) {
      const next: Inode | undefined = this.kernel.volume.get(ino);
      if (!next?.data || mountSourceOf(next)?.mount !== mount || next.size > MAX_FILE_BYTES) continue;
      if (this.#held.has(`${ino} 0`) || this.#onTheirWay.has(ino)) continue;
      guesses.push(next);
      bytes += next.size;
    }
    this.#window.guessed(guesses.length);
    if (guesses.length > 0) this.#latest = guesses;
    return guesses;
  }

  #put(key: string, held: Held): void {
    this.#drop(key);
    this.#held.set(key, held);
    this.#heldBytes += held.block.bytes.length + BYTES_PER_BLOCK;
    if (this.#heldBytes > MAX_HELD_BYTES)
      for (const oldest of this.#held.keys()) if (this.#heldBytes > MAX_HELD_BYTES / 2) this.#drop(oldest);
  }

  #drop(key: string): Held | undefined {
    const held = this.#held.get(key);
    if (held) this.#heldBytes -= held.block.bytes.length + BYTES_PER_BLOCK;
    this.#held.delete(key);
    return held;
  }
}

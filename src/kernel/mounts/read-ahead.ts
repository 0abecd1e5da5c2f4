import type { Inode } from '../../fs/inode.ts';
import { mountSourceOf } from '../../fs/mounted.ts';
import type { Volume } from '../../fs/volume.ts';
import type { Block } from './messages.ts';

const MAX_FILES = 256;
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

/** Blocks that have come from the host and not been read yet. A program that reads file after file gets them in batches. */
export class ReadAhead {
  readonly #held = new Map<string, Held>();
  #heldBytes = 0;
  #epoch = 0;
  /** Grows for as long as the guesses are used. */
  #window = 0;
  #unusedGuesses = 0;

  /** The files to ask for along with `file`. A folder's members were numbered in the order of their names. */
  plan(volume: Volume, file: Inode, epoch: number): Inode[] {
    if (epoch !== this.#epoch) {
      for (const [key, held] of this.#held) if (held.guessed) this.#drop(key);
      this.#epoch = epoch;
      this.#window = this.#unusedGuesses = 0;
    }
    const wanted = this.#window;
    this.#window = this.#unusedGuesses > 2 * MAX_FILES ? 0 : Math.min(MAX_FILES, 4 * wanted + 3);
    const ahead: Inode[] = [];
    let bytes = 0;
    for (let ino = file.ino + 1; ino <= file.ino + wanted && bytes < MAX_BATCH_BYTES; ino++) {
      const next: Inode | undefined = volume.get(ino);
      if (next?.parent !== file.parent) break;
      if (!next.data || !mountSourceOf(next) || next.size > MAX_FILE_BYTES || this.#held.has(`${ino} 0`)) continue;
      ahead.push(next);
      bytes += next.size;
    }
    this.#unusedGuesses += ahead.length;
    return ahead;
  }

  put(ino: number, offset: number, epoch: number, block: Block, guessed: boolean): void {
    const key = `${ino} ${offset}`;
    this.#drop(key);
    this.#held.set(key, { block, epoch, guessed });
    this.#heldBytes += block.bytes.length + BYTES_PER_BLOCK;
    if (this.#heldBytes > MAX_HELD_BYTES)
      for (const oldest of this.#held.keys()) if (this.#heldBytes > MAX_HELD_BYTES / 2) this.#drop(oldest);
  }

  take(ino: number, offset: number, oldestEpoch: number): Block | undefined {
    const held = this.#drop(`${ino} ${offset}`);
    // A guess that is used pays for some that are not.
    if (held?.guessed) this.#unusedGuesses = Math.max(0, this.#unusedGuesses - 4);
    return held && held.epoch >= oldestEpoch ? held.block : undefined;
  }

  #drop(key: string): Held | undefined {
    const held = this.#held.get(key);
    if (held) this.#heldBytes -= held.block.bytes.length + BYTES_PER_BLOCK;
    this.#held.delete(key);
    return held;
  }
}

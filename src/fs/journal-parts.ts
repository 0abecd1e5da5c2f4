import { CHUNK_BYTES } from './file-data.ts';
import type { InodeRecord, Journal } from './journal.ts';

/** A journal of this weight takes some milliseconds to make, send or apply. */
export const JOURNAL_BYTES = 8 * 1024 * 1024;
export const BYTES_PER_RECORD = 4096;
const CHUNKS_PER_PART = JOURNAL_BYTES / CHUNK_BYTES;

/** Journals that apply in order. The last is returned, so that the caller knows it from the others. */
export type JournalParts = Generator<Journal, Journal, void>;

/** `describe` adds an item's bytes to `contents`. */
export function* inParts<Item>(
  items: Iterable<Item>,
  describe: (item: Item, contents: Uint8Array[]) => InodeRecord,
  { removed, nextIno }: Pick<Journal, 'removed' | 'nextIno'>,
): JournalParts {
  let journal = { removed, changed: [] as InodeRecord[], contents: [] as Uint8Array[], nextIno };
  let weight = 0;
  for (const item of items) {
    const contents: Uint8Array[] = [];
    const record = describe(item, contents);
    // A large file goes in parts, each of which keeps what came before.
    for (let at = 0; at === 0 || at < contents.length; at += CHUNKS_PER_PART) {
      if (weight > JOURNAL_BYTES) {
        yield journal;
        journal = { removed: [], changed: [], contents: [], nextIno };
        weight = 0;
      }
      const part = contents.slice(at, at + CHUNKS_PER_PART);
      const extents = record.extents.slice(2 * at, 2 * (at + CHUNKS_PER_PART));
      const keep = at === 0 ? record.keep : record.size;
      journal.changed.push(part.length < contents.length ? { ...record, extents, keep } : record);
      journal.contents.push(...part);
      weight += part.reduce((sum, { length }) => sum + length, BYTES_PER_RECORD);
    }
  }
  return journal;
}

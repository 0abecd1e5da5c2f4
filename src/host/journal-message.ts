import { type FlatJournal, flattenJournal } from '../fs/formats/flat-journal.ts';
import type { Journal } from '../fs/journal.ts';
import { TRANSFER_FROM_BYTES } from '../protocol/slot.ts';

/** A journal as a slot is sent it. A worker gets its bytes in a new buffer, as cloning a view clones all that is around it. */
export function journalMessage(journal: Journal, isForWorker: boolean): [FlatJournal, transfer?: Transferable[]] {
  if (!isForWorker || journal.contents.length === 0) return [flattenJournal(journal)];
  const packed = new Uint8Array(journal.contents.reduce((total, { length }) => total + length, 0));
  let end = 0;
  const contents = journal.contents.map((bytes) => {
    packed.set(bytes, end);
    end += bytes.length;
    return packed.subarray(end - bytes.length, end);
  });
  return [flattenJournal({ ...journal, contents }), packed.length >= TRANSFER_FROM_BYTES ? [packed.buffer] : []];
}

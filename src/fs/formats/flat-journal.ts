import type { Journal } from '../journal.ts';
import { decodeRecords, encodeRecords } from './inode-codec.ts';

/** A journal on its way between threads. One list of bytes is cloned many times faster than its objects. */
export interface FlatJournal extends Omit<Journal, 'changed'> {
  readonly index: Uint8Array;
}

export function flattenJournal({ removed, changed, contents, nextIno }: Journal): FlatJournal {
  return { removed, index: encodeRecords(changed), contents, nextIno };
}

export function restoreJournal({ removed, index, contents, nextIno }: FlatJournal): Journal {
  return { removed, changed: [...decodeRecords(index)], contents, nextIno };
}

import { type ByteString, decodeText } from '../../base/bytes.ts';
import { type InodeRecord, NO_EXTENTS } from '../journal.ts';
import { viewOf } from './checksum.ts';
import type { Summary } from './stored-journal.ts';

/** Reads version 1: the magic, the version and the index's length, the index as JSON, and the bytes of every extent. */

const INDEX_LENGTH_AT = 8;
const HEAD_BYTES = 12;

type Time = readonly [sec: number, nsec: number];

type StoredChange = readonly [
  ino: number,
  mode: number,
  nlink: number,
  uid: number,
  gid: number,
  times: readonly Time[],
  parent: number,
  name: ByteString,
  target: ByteString,
  entries: InodeRecord['entries'] | null,
  contents: readonly [keep: number, size: number, extents: readonly (readonly number[])[]] | null,
];

export function readVersion1(record: Uint8Array): [Summary, InodeRecord[], contents: Uint8Array] {
  const end = HEAD_BYTES + viewOf(record).getUint32(INDEX_LENGTH_AT, true);
  if (end > record.length) throw new Error('it has been cut short');
  const index: Summary & { changed: StoredChange[] } = JSON.parse(decodeText(record.subarray(HEAD_BYTES, end)));
  const changed = index.changed.map(
    ([ino, mode, nlink, uid, gid, times, parent, name, target, entries, contents]): InodeRecord => {
      const [atime, mtime, ctime] = times.map(([sec, nsec]) => ({ sec, nsec }));
      const [keep, size, extents] = contents ?? [0, 0, undefined];
      return {
        ...{ ino, mode, nlink, uid, gid, atime, mtime, ctime, parent, name, target, keep, size },
        ...{ extents: extents?.flat() ?? NO_EXTENTS, entries: entries ?? undefined, sameAs: 0 },
        ...{ source: undefined, origin: undefined, bases: undefined, rdev: 0, formerIno: 0 },
      };
    },
  );
  return [index, changed, record.subarray(end)];
}

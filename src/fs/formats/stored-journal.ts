import { type ByteString, concatBytes, decodeText, encodeText } from '../../base/bytes.ts';
import type { Piece } from '../file-data.ts';
import type { Timestamp } from '../inode.ts';
import type { InodeChange, Journal } from '../journal.ts';
import { pathOf } from '../locate.ts';
import { FIRST_USER_INO, ROOT_INO, type Volume } from '../volume.ts';

/**
 * A journal as bytes that later releases can read: the magic, a version and the index's length as 32-bit little-endian
 * numbers, the index as JSON, and the bytes of every piece in order. A change to any of it needs a new version.
 */
const MAGIC = 'HSHJ';
const VERSION = 1;
const HEAD_BYTES = 12;

type Time = readonly [sec: number, nsec: number];

type StoredChange = readonly [
  ino: number,
  mode: number,
  nlink: number,
  uid: number,
  gid: number,
  times: readonly [atime: Time, mtime: Time, ctime: Time],
  parent: number,
  name: ByteString,
  target: ByteString,
  entries: InodeChange['entries'] | null,
  contents:
    | readonly [keep: number, size: number, pieces: readonly (readonly [offset: number, length: number])[]]
    | null,
];

interface Index {
  readonly changed: readonly StoredChange[];
  readonly removed: readonly number[];
  readonly nextIno: number;
  /** The system image numbers its folders differently in each release, so each that is mentioned is named here. */
  readonly system: Readonly<Record<number, ByteString>>;
}

const isUsers = (ino: number): boolean => ino >= FIRST_USER_INO;
const storedTime = ({ sec, nsec }: Timestamp): Time => [sec, nsec];
const timestamp = ([sec, nsec]: Time): Timestamp => ({ sec, nsec });

/** `volume` has had the journal applied. */
export function encodeJournal(volume: Volume, { changed, removed, nextIno }: Journal): Uint8Array {
  const system: Record<number, ByteString> = {};
  const pieces: Uint8Array[] = [];
  // All that a user can change of the image's other files is a device's times.
  const kept = changed.filter(({ ino }) => isUsers(ino) || volume.system.get(ino)?.isDirectory);
  const stored = kept.map((change): StoredChange => {
    const { ino, mode, nlink, uid, gid, atime, mtime, ctime, parent, name, target, entries, contents } = change;
    for (const folder of [ino, parent])
      if (folder !== 0 && !isUsers(folder)) system[folder] ??= pathOf(volume, volume.get(folder)) as ByteString;
    for (const [, bytes] of contents?.pieces ?? []) pieces.push(bytes);
    const times = [storedTime(atime), storedTime(mtime), storedTime(ctime)] as const;
    const extents = contents?.pieces.map(([offset, bytes]) => [offset, bytes.length] as const) ?? [];
    const data = contents ? ([contents.keep, contents.size, extents] as const) : null;
    return [ino, mode, nlink, uid, gid, times, parent, name, target, entries ?? null, data];
  });
  const index = encodeText(
    JSON.stringify({ changed: stored, removed: removed.filter(isUsers), nextIno, system } satisfies Index),
  );
  const head = new Uint8Array(HEAD_BYTES);
  head.set(encodeText(MAGIC));
  new DataView(head.buffer).setUint32(4, VERSION, true);
  new DataView(head.buffer).setUint32(8, index.length, true);
  return concatBytes([head, index, ...pieces]);
}

function systemFolder(volume: Volume, path: ByteString): number {
  let ino: number | undefined = ROOT_INO;
  for (const name of path.split('/')) if (name && ino) ino = volume.system.get(ino)?.entries?.get(name);
  if (!ino) throw new Error(`it changes ${path}, which this sandbox's programs do not bring`);
  return ino;
}

/** The journal for a volume over this release's image. It shares nothing with `record`. */
export function decodeJournal(volume: Volume, record: Uint8Array): Journal {
  if (record.length < HEAD_BYTES || decodeText(record.subarray(0, 4)) !== MAGIC)
    throw new Error('it is not a record that a sandbox made');
  const head = new DataView(record.buffer, record.byteOffset, HEAD_BYTES);
  const version = head.getUint32(4, true);
  if (version !== VERSION) throw new Error(`it has format ${version}, and this release reads up to ${VERSION}`);
  let at = HEAD_BYTES;
  const take = (length: number): Uint8Array => {
    at += length;
    if (at > record.length) throw new Error('it has been cut short');
    return new Uint8Array(record.subarray(at - length, at));
  };
  const { changed, removed, nextIno, system }: Index = JSON.parse(decodeText(take(head.getUint32(8, true))));
  const here = (ino: number): number => (ino in system ? systemFolder(volume, system[ino]) : ino);
  const restored = changed.map(
    ([ino, mode, nlink, uid, gid, times, parent, name, target, entries, contents]): InodeChange => {
      const [atime, mtime, ctime] = times.map(timestamp);
      const pieces = contents?.[2].map(([offset, length]): Piece => [offset, take(length)]) ?? [];
      return {
        ...{ ino: here(ino), mode, nlink, uid, gid, atime, mtime, ctime, parent: here(parent), name, target },
        source: volume.system.get(here(ino))?.source,
        entries: entries ?? undefined,
        contents: contents ? { keep: contents[0], size: contents[1], pieces } : undefined,
      };
    },
  );
  return { changed: restored, removed, nextIno };
}

import { type ByteString, decodeText, encodeText } from '../../base/bytes.ts';
import type { Steps } from '../../base/slices.ts';
import { isFixedFolder } from '../copy-up.ts';
import { inodeInImage, pathInImage } from '../image/numbering.ts';
import type { Inode } from '../inode.ts';
import type { InodeRecord, Journal } from '../journal.ts';
import { FIRST_USER_INO, type Volume } from '../volume.ts';
import { CHECKSUM_BYTES, checksumOf, seal, storedChecksum, viewOf } from './checksum.ts';
import { decodeRecords, encodeRecords } from './inode-codec.ts';
import { readVersion1 } from './stored-journal-1.ts';

/** A store's record, as docs/storage.md gives it. A change to any of it needs a new version. */
const MAGIC = 'HSHJ';
/** The third version adds processes. A store that keeps none has the second. */
const VERSION = 3;
const At = {
  version: 4,
  length: 8,
  position: 16,
  previous: 20,
  writer: 24,
  summaryLength: 28,
  indexLength: 32,
} as const;
const HEAD_BYTES = 36;
const RECORDS_PER_STEP = 512;

/** Where a record belongs among the others. */
export interface Link {
  /** The first, which holds everything, has zero. */
  readonly position: number;
  /** The checksum of the record before it. */
  readonly previous: number;
  /** Chosen at random by each sandbox that writes. */
  readonly writer: number;
}

export interface Summary {
  readonly removed: readonly number[];
  readonly nextIno: number;
  /** The system image numbers its folders differently in each release, so each that is mentioned is named here. */
  readonly system: Readonly<Record<number, ByteString>>;
  /** So many bytes before the checksum say how the processes have changed. */
  readonly patchBytes?: number;
}

const isUsers = (ino: number): boolean => ino >= FIRST_USER_INO;

const isImagesFolder = ({ system }: Volume, ino: number): boolean =>
  system.has(ino) && isFixedFolder(system.get(ino) as Inode);

/** Makes one record of journals that follow each other and remove nothing that they add. `volume` has had them applied. */
export function* encodeJournals(
  volume: Volume,
  journals: Iterator<Journal, Journal>,
  link: Link,
  patches?: readonly Uint8Array[],
): Steps<Uint8Array> {
  const summary = { removed: [] as number[], nextIno: 0, system: {} as Record<number, ByteString> };
  const index: Uint8Array[] = [];
  const contents: Uint8Array[] = [];
  for (let isLast = false; !isLast; ) {
    const step = journals.next();
    const journal = step.value;
    isLast = step.done === true;
    let used = 0;
    const kept = journal.changed.filter(({ ino, parent, extents }) => {
      used += extents.length / 2;
      // The image's other files are copied up before any change but to a device's times.
      if (!isUsers(ino) && !isImagesFolder(volume, ino)) return false;
      for (const folder of [ino, parent])
        if (isImagesFolder(volume, folder)) summary.system[folder] ??= pathInImage(volume.system, folder);
      for (let at = used - extents.length / 2; at < used; at++) contents.push(journal.contents[at]);
      return true;
    });
    index.push(encodeRecords(kept));
    const folders = journal.removed.filter((ino) => isImagesFolder(volume, ino));
    for (const folder of folders) summary.system[folder] ??= pathInImage(volume.system, folder);
    summary.removed = summary.removed.concat(journal.removed.filter(isUsers), folders);
    summary.nextIno = journal.nextIno;
    yield;
  }
  const sizeOf = (parts: readonly Uint8Array[]): number => parts.reduce((total, { length }) => total + length, 0);
  const text = encodeText(JSON.stringify({ ...summary, patchBytes: patches && sizeOf(patches) } satisfies Summary));
  const parts = [text, ...index, ...contents, ...(patches ?? [])];
  const record = new Uint8Array(HEAD_BYTES + sizeOf(parts) + CHECKSUM_BYTES);
  const view = viewOf(record);
  record.set(encodeText(MAGIC));
  view.setBigUint64(At.length, BigInt(record.length), true);
  const fields = { ...link, version: patches ? VERSION : 2, summaryLength: text.length, indexLength: sizeOf(index) };
  for (const [field, value] of Object.entries(fields)) view.setUint32(At[field as keyof typeof At], value, true);
  let at = HEAD_BYTES;
  for (const part of parts) {
    record.set(part, at);
    at += part.length;
    yield;
  }
  return yield* seal(record);
}

function versionOf(record: Uint8Array): number {
  if (record.length < At.length + 4 || decodeText(record.subarray(0, 4)) !== MAGIC)
    throw new Error('it is not a record that a sandbox made');
  const version = viewOf(record).getUint32(At.version, true);
  if (version === 0 || version > VERSION)
    throw new Error(`it has format ${version}, and this release reads up to ${VERSION}`);
  return version;
}

/** Nothing for a record of version 1. It does not check the record. */
export function linkOf(record: Uint8Array): (Link & { readonly checksum: number }) | undefined {
  if (versionOf(record) === 1) return undefined;
  if (record.length < HEAD_BYTES + CHECKSUM_BYTES) throw new Error('it has been cut short');
  const [position, previous, writer] = [At.position, At.previous, At.writer].map((at) =>
    viewOf(record).getUint32(at, true),
  );
  return { position, previous, writer, checksum: storedChecksum(record) };
}

export function* checkRecord(record: Uint8Array): Steps<void> {
  if (!linkOf(record) || storedChecksum(record) === (yield* checksumOf(record))) return;
  const isShort = viewOf(record).getBigUint64(At.length, true) > record.length;
  throw new Error(isShort ? 'it has been cut short or damaged' : 'it is damaged: its checksum is wrong');
}

/** Zero if this release has no such folder. */
function imagesFolder({ system }: Volume, path: ByteString): number {
  const folder = inodeInImage(system, path);
  return folder?.isDirectory ? folder.ino : 0;
}

function readVersion2(record: Uint8Array): [Summary, Iterable<InodeRecord>, contents: Uint8Array] {
  const indexAt = HEAD_BYTES + viewOf(record).getUint32(At.summaryLength, true);
  const contentsAt = indexAt + viewOf(record).getUint32(At.indexLength, true);
  const summary = JSON.parse(decodeText(record.subarray(HEAD_BYTES, indexAt)));
  return [summary, decodeRecords(record.subarray(indexAt, contentsAt)), record.subarray(contentsAt, -CHECKSUM_BYTES)];
}

/**
 * Applies a record that has been checked to a volume over this release's image. The volume shares nothing with it.
 * Returns the record's patches, if its store keeps processes.
 */
export function* applyStored(volume: Volume, record: Uint8Array): Steps<Uint8Array | undefined> {
  const [{ removed, nextIno, system, patchBytes }, records, bytes] = (
    versionOf(record) === 1 ? readVersion1 : readVersion2
  )(record);
  const here = (ino: number): number => (ino in system ? imagesFolder(volume, system[ino]) : ino);
  const needed = (ino: number): number => {
    if (ino === 0 || here(ino)) return here(ino);
    throw new Error(`it changes ${system[ino]}, which this sandbox's programs do not bring`);
  };
  volume.apply({ removed: removed.map(here).filter(Boolean), changed: [], contents: [], nextIno });
  let at = 0;
  let count = 0;
  for (const stored of records) {
    const contents: Uint8Array[] = [];
    for (let next = 1; next < stored.extents.length; next += 2) {
      if (at + stored.extents[next] > bytes.length) throw new Error('it has been cut short');
      contents.push(new Uint8Array(bytes.subarray(at, at + stored.extents[next])));
      at += stored.extents[next];
      yield;
    }
    volume.apply({
      removed: [],
      changed: [{ ...stored, ino: needed(stored.ino), parent: needed(stored.parent), formerIno: 0 }],
      contents,
      nextIno,
    });
    if (++count % RECORDS_PER_STEP === 0) yield;
  }
  return patchBytes === undefined ? undefined : new Uint8Array(bytes.subarray(at, at + patchBytes));
}

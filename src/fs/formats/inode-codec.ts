import { PbfReader, PbfWriter } from 'pbf';
import { type ByteString, putByteString, toByteString } from '../../base/bytes.ts';
import { type InodeRecord, NO_EXTENTS } from '../journal.ts';

/**
 * The one way in which an inode becomes bytes: a Protocol Buffers message, as docs/snapshots.md gives it. What users have
 * stored depends on every number here.
 */
const Field = {
  parent: 1,
  name: 2,
  mode: 3,
  uid: 4,
  gid: 5,
  atimeSec: 6,
  atimeNsec: 7,
  mtimeSec: 8,
  mtimeNsec: 9,
  ctimeSec: 10,
  ctimeNsec: 11,
  target: 12,
  size: 13,
  extents: 14,
  sameAs: 15,
  ino: 16,
  nlink: 17,
  keep: 18,
  entries: 19,
  source: 20,
  origin: 21,
  bases: 22,
  rdev: 23,
  isOpaque: 24,
  formerIno: 25,
} as const;
const Wire = { varint: 0, double: 1, bytes: 2 } as const;
const SECONDS_FIELDS: readonly number[] = [Field.atimeSec, Field.mtimeSec, Field.ctimeSec];
const BYTES_FIELDS: readonly number[] = [
  Field.name,
  Field.target,
  Field.extents,
  Field.entries,
  Field.source,
  Field.origin,
  Field.bases,
];
const WIRES = Array.from({ length: Field.formerIno + 1 }, (_, field): number => {
  if (SECONDS_FIELDS.includes(field)) return Wire.double;
  return BYTES_FIELDS.includes(field) ? Wire.bytes : Wire.varint;
});

/** Says what is wrong with the encoding. */
export class Undecodable extends Error {}

function writeNumber(writer: PbfWriter, field: number, value: number): void {
  if (value === 0) return;
  if (WIRES[field] === Wire.double) writer.writeDoubleField(field, value);
  else writer.writeVarintField(field, value);
}

function writeText(writer: PbfWriter, text: ByteString): void {
  writer.writeVarint(text.length);
  writer.realloc(text.length);
  putByteString(writer.buf, writer.pos, text);
  writer.pos += text.length;
}

function writeTextField(writer: PbfWriter, field: number, text: ByteString | undefined): void {
  if (!text) return;
  writer.writeTag(field, Wire.bytes);
  writeText(writer, text);
}

function writeEntries(entries: NonNullable<InodeRecord['entries']>, writer: PbfWriter): void {
  for (const [name, ino] of entries) {
    writeText(writer, name);
    writer.writeVarint(ino);
  }
}

/** Fields go in order, and those that are zero or empty are left out, so a record has one encoding. */
function writeFields(record: InodeRecord, writer: PbfWriter): void {
  const { atime, mtime, ctime, entries, source, origin, bases } = record;
  writeNumber(writer, Field.parent, record.parent);
  writeTextField(writer, Field.name, record.name);
  writeNumber(writer, Field.mode, record.mode);
  writeNumber(writer, Field.uid, record.uid);
  writeNumber(writer, Field.gid, record.gid);
  writeNumber(writer, Field.atimeSec, atime.sec);
  writeNumber(writer, Field.atimeNsec, atime.nsec);
  writeNumber(writer, Field.mtimeSec, mtime.sec);
  writeNumber(writer, Field.mtimeNsec, mtime.nsec);
  writeNumber(writer, Field.ctimeSec, ctime.sec);
  writeNumber(writer, Field.ctimeNsec, ctime.nsec);
  writeTextField(writer, Field.target, record.target);
  writeNumber(writer, Field.size, record.size);
  writer.writePackedVarint(Field.extents, record.extents as number[]);
  writeNumber(writer, Field.sameAs, record.sameAs);
  writeNumber(writer, Field.ino, record.ino);
  writeNumber(writer, Field.nlink, record.nlink);
  writeNumber(writer, Field.keep, record.keep);
  if (entries) writer.writeMessage(Field.entries, writeEntries, entries);
  writeTextField(writer, Field.source, source && JSON.stringify(source));
  writeTextField(writer, Field.origin, origin && JSON.stringify(origin));
  writeTextField(writer, Field.bases, bases && JSON.stringify(bases));
  writeNumber(writer, Field.rdev, record.rdev);
  writeNumber(writer, Field.isOpaque, record.isOpaque ? 1 : 0);
  writeNumber(writer, Field.formerIno, record.formerIno);
}

/** Most journals are small, and fit in here. */
const scratch = new Uint8Array(16 * 1024);

/** Records one after another, each after its length. So two such lists join into one. */
export function encodeRecords(records: readonly InodeRecord[]): Uint8Array {
  const writer = new PbfWriter(scratch);
  for (const record of records) writer.writeRawMessage(writeFields, record);
  return writer.finish().slice();
}

/** Checks the encoding only. What the values may be is for the caller to say. */
export function* decodeRecords(index: Uint8Array): Generator<InodeRecord, void, void> {
  const reader = new PbfReader(index);
  while (reader.pos < index.length) {
    let record: InodeRecord;
    try {
      record = readRecord(reader, endOfValue(reader, index.length));
    } catch (error) {
      throw error instanceof Undecodable ? error : new Undecodable('a value in its index cannot be read');
    }
    yield record;
  }
}

/** Reads a length, and returns where the value that follows it ends. */
function endOfValue(reader: PbfReader, limit: number): number {
  const end = reader.readVarint() + reader.pos;
  if (end > limit) throw new Undecodable('a value in its index is longer than what holds it');
  return end;
}

function readText(reader: PbfReader, end: number): ByteString {
  const text = toByteString(reader.buf, reader.pos, end);
  reader.pos = end;
  return text;
}

const numbers = new Array<number>(WIRES.length);
const texts = new Array<ByteString>(WIRES.length);
const parsed = <T>(field: number): T | undefined => (texts[field] ? JSON.parse(texts[field]) : undefined);

function readRecord(reader: PbfReader, end: number): InodeRecord {
  numbers.fill(0);
  texts.fill('');
  let extents: number[] | undefined;
  let entries: [ByteString, number][] | undefined;
  for (let last = 0; reader.pos < end; ) {
    const tag = reader.readVarint();
    const field = Math.floor(tag / 8);
    const wire = WIRES[field];
    if (field <= last || tag % 8 !== wire) throw new Undecodable('an entry has an unexpected field');
    last = field;
    if (wire !== Wire.bytes) {
      numbers[field] = wire === Wire.double ? reader.readDouble() : reader.readVarint();
      continue;
    }
    const valueEnd = endOfValue(reader, end);
    if (field === Field.extents) for (extents = []; reader.pos < valueEnd; ) extents.push(reader.readVarint());
    else if (field !== Field.entries) texts[field] = readText(reader, valueEnd);
    else
      for (entries = []; reader.pos < valueEnd; )
        entries.push([readText(reader, endOfValue(reader, valueEnd)), reader.readVarint()]);
    if (reader.pos > valueEnd) throw new Undecodable("an entry's list overruns its length");
  }
  if (reader.pos > end) throw new Undecodable('an entry overruns its length');
  return {
    parent: numbers[Field.parent],
    name: texts[Field.name],
    mode: numbers[Field.mode],
    uid: numbers[Field.uid],
    gid: numbers[Field.gid],
    atime: { sec: numbers[Field.atimeSec], nsec: numbers[Field.atimeNsec] },
    mtime: { sec: numbers[Field.mtimeSec], nsec: numbers[Field.mtimeNsec] },
    ctime: { sec: numbers[Field.ctimeSec], nsec: numbers[Field.ctimeNsec] },
    target: texts[Field.target],
    size: numbers[Field.size],
    extents: extents ?? NO_EXTENTS,
    sameAs: numbers[Field.sameAs],
    ino: numbers[Field.ino],
    nlink: numbers[Field.nlink],
    keep: numbers[Field.keep],
    entries,
    source: parsed(Field.source),
    origin: parsed(Field.origin),
    bases: parsed(Field.bases),
    rdev: numbers[Field.rdev],
    isOpaque: numbers[Field.isOpaque] !== 0,
    formerIno: numbers[Field.formerIno],
  };
}

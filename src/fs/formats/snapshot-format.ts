import CRC32 from 'crc-32';
import { PbfReader, type PbfWriter } from 'pbf';
import { type ByteString, fromByteString, toByteString } from '../../base/bytes.ts';
import type { Timestamp } from '../inode.ts';

/** The bytes of a snapshot, as docs/snapshots.md gives them. Stored snapshots depend on every number here. */

const MAGIC = '\x89hermitsh\r\n\x1a';
const VERSION = 1;
const VERSION_AT = 12;
const LENGTH_AT = 16;
const INDEX_LENGTH_AT = 24;
const HEADER_BYTES = 32;
const CHECKSUM_BYTES = 4;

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
} as const;
const Wire = { varint: 0, double: 1, bytes: 2 } as const;
const SECONDS_FIELDS: readonly number[] = [Field.atimeSec, Field.mtimeSec, Field.ctimeSec];
const BYTES_FIELDS: readonly number[] = [Field.name, Field.target, Field.extents];

/** One name in the tree. Entries are numbered from zero, which is the root. */
export interface Entry {
  readonly parent: number;
  readonly name: ByteString;
  /** The earlier entry that this is a hard link to. With neither this nor a node, the name is removed. */
  readonly sameAs?: number;
  readonly node?: Node;
}

export interface Node {
  readonly mode: number;
  readonly uid: number;
  readonly gid: number;
  readonly atime: Timestamp;
  readonly mtime: Timestamp;
  readonly ctime: Timestamp;
  readonly target: ByteString;
  readonly size: number;
  /** The offset and length of each stretch of a file that is not a hole. */
  readonly extents: readonly number[];
}

/** Why a snapshot cannot be opened. */
export class SnapshotRefusal extends Error {
  constructor(
    message: string,
    readonly limit?: 'fsBytes' | 'files',
  ) {
    super(message);
  }
}

export const corrupt = (cause: string): SnapshotRefusal => new SnapshotRefusal(`the snapshot is corrupt: ${cause}`);

const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
const checksumOf = (snapshot: Uint8Array): number => CRC32.buf(snapshot.subarray(0, -CHECKSUM_BYTES)) >>> 0;

/** `fill` writes the files' contents into the space that it is given. */
export function frame(index: Uint8Array, contentBytes: number, fill: (contents: Uint8Array) => void): Uint8Array {
  const snapshot = new Uint8Array(HEADER_BYTES + index.length + contentBytes + CHECKSUM_BYTES);
  const view = viewOf(snapshot);
  snapshot.set(fromByteString(MAGIC));
  view.setUint32(VERSION_AT, VERSION, true);
  view.setBigUint64(LENGTH_AT, BigInt(snapshot.length), true);
  view.setBigUint64(INDEX_LENGTH_AT, BigInt(index.length), true);
  snapshot.set(index, HEADER_BYTES);
  fill(snapshot.subarray(HEADER_BYTES + index.length, -CHECKSUM_BYTES));
  view.setUint32(snapshot.length - CHECKSUM_BYTES, checksumOf(snapshot), true);
  return snapshot;
}

export function unframe(snapshot: Uint8Array, maxContentBytes: number): { index: Uint8Array; contents: Uint8Array } {
  const { length } = snapshot;
  if (length === 0) throw new SnapshotRefusal('the snapshot is empty');
  if (!MAGIC.startsWith(toByteString(snapshot.subarray(0, MAGIC.length))))
    throw new SnapshotRefusal('the bytes are not a hermitsh snapshot: they do not begin with its signature');
  if (length < HEADER_BYTES + CHECKSUM_BYTES)
    throw new SnapshotRefusal(`the snapshot is cut short: it has only ${length} bytes`);

  const view = viewOf(snapshot);
  const version = view.getUint32(VERSION_AT, true);
  if (version > VERSION)
    throw new SnapshotRefusal(`the snapshot has version ${version}, which is newer than this release's ${VERSION}`);
  if (version === 0) throw corrupt('its version is 0');
  const promised = view.getBigUint64(LENGTH_AT, true);
  if (promised > length) throw new SnapshotRefusal(`the snapshot is cut short: it has ${length} of ${promised} bytes`);
  if (promised < length) throw corrupt(`it has ${length} bytes, but its header says ${promised}`);

  const indexEnd = HEADER_BYTES + Number(view.getBigUint64(INDEX_LENGTH_AT, true));
  const contents = snapshot.subarray(indexEnd, -CHECKSUM_BYTES);
  if (contents.length > maxContentBytes) throw new SnapshotRefusal('the snapshot holds too many bytes', 'fsBytes');
  if (view.getUint32(length - CHECKSUM_BYTES, true) !== checksumOf(snapshot)) throw corrupt('its checksum is wrong');
  if (indexEnd > length - CHECKSUM_BYTES) throw corrupt('its index is longer than it is');
  return { index: snapshot.subarray(HEADER_BYTES, indexEnd), contents };
}

/** Fields go in order, and those that are zero or empty are left out, so an entry has one encoding. */
export function writeEntry({ parent, name, sameAs, node }: Entry, writer: PbfWriter): void {
  const number = (field: number, value = 0): void => {
    if (value === 0) return;
    if (SECONDS_FIELDS.includes(field)) writer.writeDoubleField(field, value);
    else writer.writeVarintField(field, value);
  };
  number(Field.parent, parent);
  if (name) writer.writeBytesField(Field.name, fromByteString(name));
  if (!node) {
    number(Field.sameAs, sameAs);
    return;
  }
  number(Field.mode, node.mode);
  number(Field.uid, node.uid);
  number(Field.gid, node.gid);
  for (const [at, { sec, nsec }] of [node.atime, node.mtime, node.ctime].entries()) {
    number(SECONDS_FIELDS[at], sec);
    number(SECONDS_FIELDS[at] + 1, nsec);
  }
  if (node.target) writer.writeBytesField(Field.target, fromByteString(node.target));
  number(Field.size, node.size);
  writer.writePackedVarint(Field.extents, node.extents as number[]);
}

/** Checks the encoding only. What the values may be is for the caller to say. */
export function* entriesOf(index: Uint8Array): Generator<Entry, void, void> {
  const reader = new PbfReader(index);
  while (reader.pos < index.length) {
    let entry: Entry;
    try {
      entry = readEntry(reader, endOfValue(reader, index.length));
    } catch (error) {
      throw error instanceof SnapshotRefusal ? error : corrupt('a number in its index cannot be read');
    }
    yield entry;
  }
}

/** Reads a length, and returns where the value that follows it ends. */
function endOfValue(reader: PbfReader, limit: number): number {
  const end = reader.readVarint() + reader.pos;
  if (end > limit) throw corrupt('a value in its index is longer than what holds it');
  return end;
}

function readEntry(reader: PbfReader, end: number): Entry {
  const numbers = new Array<number>(Field.sameAs + 1).fill(0);
  const texts: Record<number, ByteString> = { [Field.name]: '', [Field.target]: '' };
  const extents: number[] = [];
  for (let last = 0; reader.pos < end; ) {
    const tag = reader.readVarint();
    const field = Math.floor(tag / 8);
    const wire = SECONDS_FIELDS.includes(field) ? Wire.double : BYTES_FIELDS.includes(field) ? Wire.bytes : Wire.varint;
    if (field <= last || field > Field.sameAs || tag % 8 !== wire) throw corrupt('an entry has an unexpected field');
    last = field;
    if (wire !== Wire.bytes) {
      numbers[field] = wire === Wire.double ? reader.readDouble() : reader.readVarint();
      continue;
    }
    const valueEnd = endOfValue(reader, end);
    if (field === Field.extents) while (reader.pos < valueEnd) extents.push(reader.readVarint());
    else texts[field] = toByteString(reader.buf.subarray(reader.pos, valueEnd));
    if (reader.pos > valueEnd) throw corrupt("an entry's extents overrun their length");
    reader.pos = valueEnd;
  }
  if (reader.pos > end) throw corrupt('an entry overruns its length');

  const [atime, mtime, ctime] = SECONDS_FIELDS.map((field) => ({ sec: numbers[field], nsec: numbers[field + 1] }));
  const { [Field.mode]: mode, [Field.uid]: uid, [Field.gid]: gid, [Field.size]: size } = numbers;
  return {
    parent: numbers[Field.parent],
    name: texts[Field.name],
    sameAs: numbers[Field.sameAs],
    node: mode ? { mode, uid, gid, atime, mtime, ctime, target: texts[Field.target], size, extents } : undefined,
  };
}

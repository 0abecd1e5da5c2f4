import { fromByteString, toByteString } from '../../base/bytes.ts';
import type { Steps } from '../../base/slices.ts';
import { CHECKSUM_BYTES, checksumOf, seal, storedChecksum, viewOf } from './checksum.ts';

/** The bytes of a snapshot, as docs/snapshots.md gives them. Stored snapshots depend on every number here. */

const MAGIC = '\x89hermitsh\r\n\x1a';
/** The second version adds mounts. A snapshot without any has the first. */
const VERSION = 2;
const VERSION_AT = 12;
const LENGTH_AT = 16;
const INDEX_LENGTH_AT = 24;
const HEADER_BYTES = 32;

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

/** `fill` writes the files' contents into the space that it is given. */
export function* frame(
  indexParts: readonly Uint8Array[],
  needsVersion2: boolean,
  contentBytes: number,
  fill: (contents: Uint8Array) => Steps<void>,
): Steps<Uint8Array> {
  const indexBytes = indexParts.reduce((total, { length }) => total + length, 0);
  const snapshot = new Uint8Array(HEADER_BYTES + indexBytes + contentBytes + CHECKSUM_BYTES);
  const view = viewOf(snapshot);
  snapshot.set(fromByteString(MAGIC));
  view.setUint32(VERSION_AT, needsVersion2 ? VERSION : 1, true);
  view.setBigUint64(LENGTH_AT, BigInt(snapshot.length), true);
  view.setBigUint64(INDEX_LENGTH_AT, BigInt(indexBytes), true);
  let at = HEADER_BYTES;
  for (const part of indexParts) {
    snapshot.set(part, at);
    at += part.length;
  }
  yield* fill(snapshot.subarray(at, -CHECKSUM_BYTES));
  return yield* seal(snapshot);
}

export function* unframe(
  snapshot: Uint8Array,
  maxContentBytes: number,
): Steps<{ index: Uint8Array; contents: Uint8Array }> {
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
  if (storedChecksum(snapshot) !== (yield* checksumOf(snapshot))) throw corrupt('its checksum is wrong');
  if (indexEnd > length - CHECKSUM_BYTES) throw corrupt('its index is longer than it is');
  return { index: snapshot.subarray(HEADER_BYTES, indexEnd), contents };
}

import { fromByteString, toByteString } from '../../base/bytes.ts';
import type { Steps } from '../../base/slices.ts';
import { CHECKSUM_BYTES, checksumOf, seal, storedChecksum, viewOf } from './checksum.ts';

/** The bytes of a snapshot, as docs/snapshots.md gives them. Stored snapshots depend on every number here. */

const MAGIC = '\x89hermitsh\r\n\x1a';
/** The second version adds mounts, and the third processes. A snapshot has the lowest that can hold it. */
const VERSION = 3;
const VERSION_AT = 12;
const LENGTH_AT = 16;
const INDEX_LENGTH_AT = 24;
const HEADER_BYTES = 32;
const PATCHES_LENGTH_AT = 32;
const NEXT_INO_AT = 40;
const LIVE_HEADER_BYTES = 48;

/** What a live snapshot has besides its files. */
export interface LivePart {
  /** The processes. */
  readonly patches: Uint8Array;
  readonly nextIno: number;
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

/** `fill` writes the files' contents into the space that it is given. */
export function* frame(
  indexParts: readonly Uint8Array[],
  needsVersion2: boolean,
  contentBytes: number,
  fill: (contents: Uint8Array) => Steps<void>,
  live?: LivePart,
): Steps<Uint8Array> {
  const indexBytes = indexParts.reduce((total, { length }) => total + length, 0);
  let at = live ? LIVE_HEADER_BYTES : HEADER_BYTES;
  const snapshot = new Uint8Array(at + indexBytes + contentBytes + (live?.patches.length ?? 0) + CHECKSUM_BYTES);
  const view = viewOf(snapshot);
  snapshot.set(fromByteString(MAGIC));
  view.setUint32(VERSION_AT, live ? VERSION : needsVersion2 ? 2 : 1, true);
  view.setBigUint64(LENGTH_AT, BigInt(snapshot.length), true);
  view.setBigUint64(INDEX_LENGTH_AT, BigInt(indexBytes), true);
  if (live) {
    view.setBigUint64(PATCHES_LENGTH_AT, BigInt(live.patches.length), true);
    view.setBigUint64(NEXT_INO_AT, BigInt(live.nextIno), true);
    snapshot.set(live.patches, at + indexBytes + contentBytes);
  }
  for (const part of indexParts) {
    snapshot.set(part, at);
    at += part.length;
  }
  yield* fill(snapshot.subarray(at, at + contentBytes));
  return yield* seal(snapshot);
}

export function* unframe(
  snapshot: Uint8Array,
  maxContentBytes: number,
): Steps<{ index: Uint8Array; contents: Uint8Array; live: LivePart | undefined }> {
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

  const indexAt = version === VERSION ? LIVE_HEADER_BYTES : HEADER_BYTES;
  if (length < indexAt + CHECKSUM_BYTES) throw corrupt('its header is longer than it is');
  const numberAt = (at: number): number => (at < indexAt ? Number(view.getBigUint64(at, true)) : 0);
  const indexEnd = indexAt + numberAt(INDEX_LENGTH_AT);
  const contentsEnd = length - CHECKSUM_BYTES - numberAt(PATCHES_LENGTH_AT);
  const contents = snapshot.subarray(indexEnd, Math.max(0, contentsEnd));
  if (contents.length > maxContentBytes) throw new SnapshotRefusal('the snapshot holds too many bytes', 'fsBytes');
  if (storedChecksum(snapshot) !== (yield* checksumOf(snapshot))) throw corrupt('its checksum is wrong');
  if (indexEnd > contentsEnd) throw corrupt('its index is longer than it is');
  const live = { patches: snapshot.slice(contentsEnd, -CHECKSUM_BYTES), nextIno: numberAt(NEXT_INO_AT) };
  return { index: snapshot.subarray(indexAt, indexEnd), contents, live: version === VERSION ? live : undefined };
}

import CRC32 from 'crc-32';
import type { Steps } from '../../base/slices.ts';

const STEP_BYTES = 1024 * 1024;
export const CHECKSUM_BYTES = 4;

export const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** The CRC-32, as in gzip, of all but the last four bytes, which are there to hold it. */
export function* checksumOf(bytes: Uint8Array): Steps<number> {
  const end = bytes.length - CHECKSUM_BYTES;
  let sum = 0;
  for (let at = 0; at < end; at += STEP_BYTES) {
    sum = CRC32.buf(bytes.subarray(at, Math.min(end, at + STEP_BYTES)), sum);
    yield;
  }
  return sum >>> 0;
}

export const storedChecksum = (bytes: Uint8Array): number =>
  viewOf(bytes).getUint32(bytes.length - CHECKSUM_BYTES, true);

export function* seal(bytes: Uint8Array): Steps<Uint8Array> {
  viewOf(bytes).setUint32(bytes.length - CHECKSUM_BYTES, yield* checksumOf(bytes), true);
  return bytes;
}

import CRC32 from 'crc-32';
import { type ByteString, fromByteString, toByteString } from '../base/bytes.ts';
import { type Inode, S_IFDIR, S_IFMT } from './inode.ts';
import type { Base, HostEntry } from './mounted.ts';

/** Telling the versions of a mounted file apart: quickly by a stamp, and surely by a digest. Both are stored. */

export const MAX_DIGESTED_BYTES = 16 * 1024 * 1024;
export const FOLDER_STAMP = 'folder';

/** A folder has one version, since its members answer for themselves. */
export function stampOf({ mode, size, mtime, ctime }: Pick<HostEntry, 'mode' | 'size' | 'mtime' | 'ctime'>): string {
  if ((mode & S_IFMT) === S_IFDIR) return FOLDER_STAMP;
  return `${mode} ${size} ${mtime.sec}.${mtime.nsec} ${ctime.sec}.${ctime.nsec}`;
}

const GitIndex = { header: 12, modeAt: 24, hashAt: 40, extendedFlag: 0x4000, compressed: 4 } as const;

/**
 * The checksum of what a git index stages, by gitformat-index(5). The rest of it caches inode numbers and times, which
 * git rewrites when it only looks at a repository from another machine.
 */
function stagedIn(index: Uint8Array, hashBytes: number): number | undefined {
  const view = new DataView(index.buffer, index.byteOffset, index.length);
  const end = index.length - hashBytes;
  const version = view.getUint32(4);
  let sum = 0;
  let at: number = GitIndex.header;
  for (let left = view.getUint32(8); left > 0; left--) {
    const flagsAt = at + GitIndex.hashAt + hashBytes;
    if (flagsAt + 2 > end) return undefined;
    let nameAt = flagsAt + (view.getUint16(flagsAt) & GitIndex.extendedFlag ? 4 : 2);
    if (version === GitIndex.compressed) while (index[nameAt++] & 0x80);
    const nameEnd = index.indexOf(0, nameAt);
    if (nameEnd < 0) return undefined;
    sum = CRC32.buf(index.subarray(at + GitIndex.modeAt, at + GitIndex.modeAt + 4), sum);
    sum = CRC32.buf(index.subarray(at + GitIndex.hashAt, nameEnd), sum);
    at = version === GitIndex.compressed ? nameEnd + 1 : at + ((nameEnd - at + 8) & ~7);
  }
  for (; at + 8 <= end; at += 8 + view.getUint32(at + 4)) {
    // Git needs the extensions whose names begin in lower case. The others are caches.
    if (index[at] >= 0x61) sum = CRC32.buf(index.subarray(at, at + 8 + view.getUint32(at + 4)), sum);
  }
  return at === end ? sum : undefined;
}

export function digestOf(name: ByteString, mode: number, contents: Uint8Array): string {
  const isIndex = name === 'index' && contents.length > GitIndex.header && toByteString(contents, 0, 4) === 'DIRC';
  const staged = isIndex ? (stagedIn(contents, 20) ?? stagedIn(contents, 32)) : undefined;
  return staged === undefined ? `${mode} ${contents.length} ${CRC32.buf(contents)}` : `git ${staged}`;
}

function digestOfOurs(name: ByteString, ours: Inode): string | undefined {
  if (ours.isDirectory || ours.isElsewhere || ours.size > MAX_DIGESTED_BYTES) return undefined;
  return digestOf(name, ours.mode, ours.data?.toBytes() ?? fromByteString(ours.target));
}

/** Whether the sandbox's file is what the host's was, however often it has been written. */
export function isAsBase(name: ByteString, ours: Inode | undefined, base: Base | undefined): boolean {
  if (!ours || !base) return !ours && !base;
  return stampOf(ours) === base.stamp || (base.digest !== undefined && digestOfOurs(name, ours) === base.digest);
}

/** Which sides have changed a name. Where both have, to the same thing, the host's stands. */
export type Verdict = 'host' | 'sandbox' | 'both';

/** For a name at which the host has something other than its base. `digest` is that of the host's, if it has one. */
export function verdictOn(
  name: ByteString,
  ours: Inode | undefined,
  base: Base | undefined,
  theirs: HostEntry | undefined,
  digest: string | undefined,
): Verdict {
  if (isAsBase(name, ours, base) || (!ours && !theirs)) return 'host';
  if (digest === undefined) return 'both';
  if (digest === base?.digest) return 'sandbox';
  return ours && digest === digestOfOurs(name, ours) ? 'host' : 'both';
}

export const hostHasChanged = (base: Base | undefined, theirs: HostEntry | undefined): boolean =>
  (base?.stamp ?? '') !== (theirs ? stampOf(theirs) : '');

import type { ByteString } from '../../base/bytes.ts';
import type { Steps } from '../../base/slices.ts';
import { CHUNK_BYTES, type FileData } from '../file-data.ts';
import { Inode, type Timestamp } from '../inode.ts';
import { type InodeRecord, NO_EXTENTS, recordOf, removedNames } from '../journal.ts';
import { FIRST_USER_INO, ROOT_INO, type Volume } from '../volume.ts';
import { encodeRecords } from './inode-codec.ts';
import { frame } from './snapshot-format.ts';

/** A name that the walk has come to. */
export interface Visit {
  readonly parent: Visit | undefined;
  readonly name: ByteString;
  /** Zero where a name of the system image has been removed. */
  readonly ino: number;
  /** The image's version, if this is the image's inode in the image's place. */
  readonly original: Inode | undefined;
  /** It, or something below it, differs from the image. */
  needed: boolean;
  number: number;
}

const RECORDS_PER_STEP = 512;
const BYTES_PER_STEP = 1024 * 1024;
/** What a removed name and a hard link have. */
const BLANK = recordOf(
  Object.assign(new Inode(0, 0, 0, { sec: 0, nsec: 0 }), { nlink: 0 }),
  0,
  NO_EXTENTS,
  undefined,
  undefined,
);

const sameTime = (a: Timestamp, b: Timestamp): boolean => a.sec === b.sec && a.nsec === b.nsec;

/** Every change to an inode moves its ctime, but for those that the sandbox's owner makes. */
const isUnchanged = (inode: Inode, original: Inode | undefined): boolean =>
  original !== undefined &&
  !inode.origin &&
  inode.mode === original.mode &&
  inode.uid === original.uid &&
  inode.gid === original.gid &&
  sameTime(inode.atime, original.atime) &&
  sameTime(inode.mtime, original.mtime) &&
  sameTime(inode.ctime, original.ctime);

export const pathOfVisit = (visit: Visit): ByteString => {
  let path = '';
  for (let at = visit; at.parent; at = at.parent) path = `/${at.name}${path}`;
  return path || '/';
};

/** What differs from the system image, breadth first by sorted names, and which of that is still to be loaded. */
export function* survey(volume: Volume): Steps<{ visits: Visit[]; unloaded: Visit[] }> {
  const root = volume.system.get(ROOT_INO);
  const visits: Visit[] = [{ parent: undefined, name: '', ino: ROOT_INO, original: root, needed: true, number: 0 }];
  const unloaded: Visit[] = [];
  for (const [count, visit] of visits.entries()) {
    if (count % RECORDS_PER_STEP === 0) yield;
    const inode = visit.ino ? volume.get(visit.ino) : undefined;
    const { original } = visit;
    if (inode?.virtual) continue;
    const differs = !inode || !isUnchanged(inode, original);
    for (let at: Visit | undefined = visit; differs && at && !at.needed; at = at.parent) at.needed = true;
    // The image's own lazy files stay with the image.
    const isImages = inode?.source?.kind === 'asset' && original && (inode.isDirectory || !differs);
    if (inode?.source && !isImages) unloaded.push(visit);
    if (!inode?.entries) continue;
    for (const name of [...inode.entries.keys(), ...removedNames(inode, original)].sort()) {
      const ino = inode.entries.get(name) ?? 0;
      const same = ino < FIRST_USER_INO ? volume.system.get(ino) : undefined;
      visits.push({ parent: visit, name, ino, original: same, needed: false, number: 0 });
    }
  }
  return { visits: visits.filter((visit) => visit.needed), unloaded };
}

function extentsOf(data: FileData): number[] {
  const extents: number[] = [];
  let end = -1;
  for (const index of data.chunkIndexes()) {
    const start = index * CHUNK_BYTES;
    const length = Math.min(CHUNK_BYTES, data.size - start);
    if (start === end) extents[extents.length - 1] += length;
    else if (length > 0) extents.push(start, length);
    end = start + length;
  }
  return extents;
}

/** A lazy folder, which does not count its subfolders, may have any name. */
function hidesImages({ parent, name, original }: Visit): boolean {
  return !original && (parent?.original?.nlink === 1 || parent?.original?.entries?.has(name) === true);
}

/** A record says where it belongs by the position of its folder's. Only processes have a use for the inode's numbers. */
function recordFor(inode: Inode, parent: number, visit: Visit, isLive: boolean): InodeRecord {
  const { data, bases, origin } = inode;
  const sorted = bases?.size ? [...bases].sort(([a], [b]) => (a < b ? -1 : 1)) : undefined;
  const record = recordOf(inode, 0, data ? extentsOf(data) : NO_EXTENTS, undefined, sorted);
  return {
    ...record,
    parent,
    name: visit.name,
    rdev: visit.original ? 0 : inode.rdev,
    isOpaque: inode.isDirectory && hidesImages(visit),
    formerIno: isLive ? inode.formerIno : 0,
    ino: isLive && inode.ino >= FIRST_USER_INO ? inode.ino : 0,
    nlink: 0,
    source: undefined,
    origin: origin && visit.name ? { ...origin, number: isLive ? origin.number : undefined } : undefined,
  };
}

/** `visits` comes from a survey that left nothing to load. */
export function* writeSnapshot(volume: Volume, named: readonly Visit[], patches?: Uint8Array): Steps<Uint8Array> {
  const orphans = patches ? volume.orphans.filter(({ ino, isElsewhere }) => ino >= FIRST_USER_INO && !isElsewhere) : [];
  const nameless = { parent: undefined, name: '', original: undefined, needed: true, number: 0 };
  const visits = named.concat(orphans.map(({ ino }) => ({ ...nameless, ino })));
  const index: Uint8Array[] = [];
  const firstNames = new Map<number, number>();
  const stretches: [data: FileData, offset: number, length: number][] = [];
  let records: InodeRecord[] = [];
  let needsVersion2 = false;
  for (const [number, visit] of visits.entries()) {
    visit.number = number;
    const { name, ino } = visit;
    const parent = visit.parent?.number ?? 0;
    const sameAs = firstNames.get(ino) ?? 0;
    const inode = ino && !sameAs ? volume.get(ino) : undefined;
    const record = inode ? recordFor(inode, parent, visit, patches !== undefined) : { ...BLANK, parent, name, sameAs };
    if (inode) firstNames.set(ino, number);
    needsVersion2 ||= Boolean(record.origin || record.rdev || record.isOpaque);
    for (let at = 0; at < record.extents.length; at += 2)
      stretches.push([inode?.data as FileData, record.extents[at], record.extents[at + 1]]);
    if (records.push(record) < RECORDS_PER_STEP && number < visits.length - 1) continue;
    index.push(encodeRecords(records));
    records = [];
    yield;
  }
  const contentBytes = stretches.reduce((total, [, , length]) => total + length, 0);
  function* fill(contents: Uint8Array): Steps<void> {
    let at = 0;
    for (const [data, offset, length] of stretches)
      for (let done = 0; done < length; done += BYTES_PER_STEP) {
        at += data.read(offset + done, contents, at, Math.min(BYTES_PER_STEP, length - done));
        yield;
      }
  }
  return yield* frame(index, needsVersion2, contentBytes, fill, patches && { patches, nextIno: volume.nextIno });
}

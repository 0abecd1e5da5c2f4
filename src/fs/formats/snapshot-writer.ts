import { PbfWriter } from 'pbf';
import type { ByteString } from '../../base/bytes.ts';
import { CHUNK_BYTES, type FileData } from '../file-data.ts';
import type { Inode, Timestamp } from '../inode.ts';
import { ROOT_INO, type Volume } from '../volume.ts';
import { frame, type Node, writeEntry } from './snapshot-format.ts';

/** A name that the walk has come to. */
interface Visit {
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

const sameTime = (a: Timestamp, b: Timestamp): boolean => a.sec === b.sec && a.nsec === b.nsec;

/** Every change to an inode moves its ctime, but for those that the sandbox's owner makes. */
const isUnchanged = (inode: Inode, original: Inode | undefined): boolean =>
  original !== undefined &&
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
export function survey(volume: Volume): { visits: Visit[]; unloaded: Visit[] } {
  const root = volume.system.get(ROOT_INO);
  const visits: Visit[] = [{ parent: undefined, name: '', ino: ROOT_INO, original: root, needed: true, number: 0 }];
  const unloaded: Visit[] = [];
  for (const visit of visits) {
    const inode = visit.ino ? volume.get(visit.ino) : undefined;
    const { original } = visit;
    if (inode?.virtual) continue;
    const differs = !inode || !isUnchanged(inode, original);
    for (let at: Visit | undefined = visit; differs && at && !at.needed; at = at.parent) at.needed = true;
    // The image's own lazy files stay with the image.
    const isImages = inode?.source?.kind === 'asset' && original && (inode.isDirectory || !differs);
    if (inode?.source && !isImages) unloaded.push(visit);
    if (!inode?.entries) continue;
    const inImage = inode.source ? [] : (original?.entries?.keys() ?? []);
    for (const name of [...new Set([...inode.entries.keys(), ...inImage])].sort()) {
      const ino = inode.entries.get(name) ?? 0;
      const same = original?.entries?.get(name) === ino ? volume.system.get(ino) : undefined;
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

function nodeOf({ mode, uid, gid, atime, mtime, ctime, target, data }: Inode): Node {
  return { mode, uid, gid, atime, mtime, ctime, target, size: data?.size ?? 0, extents: data ? extentsOf(data) : [] };
}

/** `visits` comes from a survey that left nothing to load. */
export function writeSnapshot(volume: Volume, visits: readonly Visit[]): Uint8Array {
  const index = new PbfWriter();
  const firstNames = new Map<number, number>();
  const stretches: [data: FileData, offset: number, length: number][] = [];
  for (const [number, visit] of visits.entries()) {
    visit.number = number;
    const sameAs = firstNames.get(visit.ino);
    const inode = visit.ino && sameAs === undefined ? volume.get(visit.ino) : undefined;
    const node = inode && nodeOf(inode);
    if (inode) firstNames.set(inode.ino, number);
    index.writeRawMessage(writeEntry, { parent: visit.parent?.number ?? 0, name: visit.name, sameAs, node });
    for (let at = 0; node && at < node.extents.length; at += 2)
      stretches.push([inode.data as FileData, node.extents[at], node.extents[at + 1]]);
  }
  const contentBytes = stretches.reduce((total, [, , length]) => total + length, 0);
  return frame(index.finish(), contentBytes, (contents) => {
    let at = 0;
    for (const [data, offset, length] of stretches) at += data.read(offset, contents, at, length);
  });
}

import type { ByteString } from '../base/bytes.ts';
import { CHUNK_BYTES, chunkAt, type Piece } from './file-data.ts';
import { Inode } from './inode.ts';
import type { Base } from './mounted.ts';

type Attributes = Pick<
  Inode,
  'mode' | 'uid' | 'gid' | 'atime' | 'mtime' | 'ctime' | 'target' | 'source' | 'origin' | 'rdev' | 'formerIno'
>;

/** An inode as plain data, or how it differs from before. Journals, stores and snapshots are all lists of these. */
export interface InodeRecord extends Readonly<Attributes> {
  readonly ino: number;
  readonly nlink: number;
  readonly parent: number;
  readonly name: ByteString;
  /** Cut a file to `keep` bytes, write the extents, and make it `size` bytes long. */
  readonly keep: number;
  readonly size: number;
  /** Pairs of offset and length. Their bytes travel beside the records, in order. */
  readonly extents: readonly number[];
  /** Zero removes a name. */
  readonly entries: readonly (readonly [ByteString, number])[] | undefined;
  readonly bases: readonly (readonly [ByteString, Base | null])[] | undefined;
  /** In a snapshot, the earlier record that this is a hard link to. */
  readonly sameAs: number;
  /** In a snapshot, for a folder: the image's folder of the same name is gone, with its members. */
  readonly isOpaque?: boolean;
}

export interface Usage {
  bytes: number;
  /** Names, so that hard links count too. */
  files: number;
}

/** Plain data that takes a volume from one state to a later one. */
export interface Journal {
  readonly removed: readonly number[];
  readonly changed: readonly InodeRecord[];
  /** One for each extent, which lies within a chunk. */
  readonly contents: readonly Uint8Array[];
  readonly nextIno: number;
}

/** No name ends up with this, so one that began with it is never forgotten. */
const NO_INODE = -1;

export const NO_EXTENTS: readonly number[] = [];

export function recordOf(
  inode: Inode,
  keep: number,
  extents: readonly number[],
  entries: InodeRecord['entries'],
  bases: InodeRecord['bases'],
): InodeRecord {
  const { ino, nlink, parent, name, mode, uid, gid, atime, mtime, ctime, target, source, origin, rdev, formerIno } =
    inode;
  const size = inode.data?.size ?? 0;
  // biome-ignore format: one line is easier to compare with the codec.
  return { parent, name, mode, uid, gid, atime, mtime, ctime, target, size, extents, sameAs: 0, ino, nlink, keep, entries, source, origin, bases, rdev, formerIno };
}

/** What has happened to one inode since the last journal. */
export class Changes {
  /** For each touched name, what it led to before, or zero. */
  #names: Map<ByteString, number> | undefined;
  #bases: Set<ByteString> | undefined;
  /** For each written chunk, the lowest offset in it. */
  #written: Map<number, number> | undefined;
  #keep: number;

  constructor(
    inode: Inode,
    readonly isNew: boolean,
  ) {
    this.#keep = inode.data?.size ?? 0;
  }

  /** A name that ends up as it began is forgotten, so temporary files leave nothing behind. */
  renamed(name: ByteString, from: number, to: number): void {
    this.#names ??= new Map();
    const original = this.#names.get(name) ?? from;
    if (original === to) this.#names.delete(name);
    else this.#names.set(name, original);
  }

  mentioned(name: ByteString): void {
    this.#names = (this.#names ?? new Map<ByteString, number>()).set(name, NO_INODE);
  }

  rebased(path: ByteString): void {
    this.#bases = (this.#bases ?? new Set<ByteString>()).add(path);
  }

  wrote(offset: number, count: number): void {
    this.#written ??= new Map();
    for (let index = chunkAt(offset); index * CHUNK_BYTES < offset + count; index++) {
      const from = Math.max(0, offset - index * CHUNK_BYTES);
      if (from < (this.#written.get(index) ?? CHUNK_BYTES)) this.#written.set(index, from);
    }
  }

  resized(size: number): void {
    this.#keep = Math.min(this.#keep, size);
  }

  /** Adds the bytes to `contents`, without copying them. */
  describe(inode: Inode, contents: Uint8Array[]): InodeRecord {
    const { data, entries, bases } = inode;
    const extents: number[] = [];
    for (const [index, from] of this.#written ?? []) {
      const piece = data?.piece(index, from);
      if (piece) addPiece(piece, extents, contents);
    }
    return recordOf(
      inode,
      this.#keep,
      extents,
      this.#names && [...this.#names.keys()].map((name) => [name, entries?.get(name) ?? 0]),
      this.#bases && [...this.#bases].map((path) => [path, bases?.get(path) ?? null]),
    );
  }
}

function addPiece([offset, bytes]: Piece, extents: number[], contents: Uint8Array[]): void {
  extents.push(offset, bytes.length);
  contents.push(bytes);
}

const isUnloaded = ({ source }: Inode): boolean => source?.kind === 'asset';

/** The names that the image's version of a folder has, and this one has not. */
export function removedNames(folder: Inode, original: Inode | undefined): ByteString[] {
  const names = isUnloaded(folder) ? folder.hidden : original?.entries?.keys();
  return [...(names ?? [])].filter((name) => !folder.entries?.has(name));
}

/** Points a name at `ino`, or with zero removes it, even from members that have yet to be loaded. */
export function putEntry(folder: Inode, name: ByteString, ino: number): void {
  if (ino !== 0) folder.entries?.set(name, ino);
  else folder.entries?.delete(name);
  if (ino === 0 && isUnloaded(folder)) folder.hidden = new Set(folder.hidden).add(name);
}

/** The whole of an inode that will not change, as a difference from the system image's. Its bytes are not copied. */
export function describeWhole(inode: Inode, original: Inode | undefined, contents: Uint8Array[]): InodeRecord {
  const { data, entries, bases } = inode;
  const extents: number[] = [];
  for (const index of data?.chunkIndexes() ?? []) {
    const piece = data?.piece(index);
    if (piece) addPiece(piece, extents, contents);
  }
  let names = entries && [...entries];
  const before = original?.entries;
  if (entries && before) {
    names = names?.filter(([name, ino]) => before.get(name) !== ino);
    for (const name of removedNames(inode, original)) names?.push([name, 0]);
  }
  return recordOf(inode, 0, extents, names, bases && [...bases]);
}

export const blankInode = ({ ino, mode, uid, mtime }: InodeRecord): Inode => new Inode(ino, mode, uid, mtime);

/** Sets all that a record says but for where the inode is, its members and its contents. */
export function applyAttributes(inode: Inode, record: InodeRecord): Inode {
  inode.mode = record.mode;
  inode.uid = record.uid;
  inode.gid = record.gid;
  inode.atime = record.atime;
  inode.mtime = record.mtime;
  inode.ctime = record.ctime;
  inode.origin = record.origin;
  for (const [path, base] of record.bases ?? []) {
    if (base) inode.bases = (inode.bases ?? new Map()).set(path, base);
    else inode.bases?.delete(path);
  }
  return inode;
}

/** `nextBytes` gives those of each extent in turn. */
export function applyRecord(inode: Inode, record: InodeRecord, nextBytes: () => Uint8Array): void {
  const { extents } = record;
  const { data } = applyAttributes(inode, record);
  inode.nlink = record.nlink;
  inode.parent = record.parent;
  inode.name = record.name;
  inode.target = record.target;
  inode.rdev = record.rdev;
  inode.formerIno = record.formerIno;
  // Each holder of the image loads it for itself.
  if (record.source?.kind === 'host') inode.source = record.source;
  else if (!isUnloaded(inode)) inode.source = undefined;
  for (const [name, ino] of record.entries ?? []) putEntry(inode, name, ino);
  data?.resize(record.keep);
  for (let at = 0; at < extents.length; at += 2) {
    const bytes = nextBytes();
    data?.adopt([extents[at], bytes]);
  }
  data?.resize(record.size);
}

import type { ByteString } from '../base/bytes.ts';
import { CHUNK_BYTES, chunkAt, type FileData, type Piece } from './file-data.ts';
import { Inode } from './inode.ts';

type Attributes = Pick<
  Inode,
  'ino' | 'mode' | 'nlink' | 'uid' | 'gid' | 'atime' | 'mtime' | 'ctime' | 'parent' | 'name' | 'target' | 'source'
>;

/** An inode's attributes, and how its entries or contents differ from before. */
export interface InodeChange extends Readonly<Attributes> {
  /** Zero removes a name. */
  readonly entries?: readonly (readonly [ByteString, number])[];
  /** Cut the file to `keep` bytes, write the pieces, and make it `size` bytes long. */
  readonly contents?: { readonly keep: number; readonly pieces: readonly Piece[]; readonly size: number };
}

export interface Usage {
  bytes: number;
  /** Names, so that hard links count too. */
  files: number;
}

/** Plain data that takes a volume from one state to a later one. */
export interface Journal {
  readonly changed: readonly InodeChange[];
  readonly removed: readonly number[];
  readonly nextIno: number;
}

/** What has happened to one inode since the last journal. */
export class Changes {
  /** For each touched name, what it led to before, or zero. */
  #names: Map<ByteString, number> | undefined;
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

  describe(inode: Inode): InodeChange {
    const { data, entries } = inode;
    const pieces = [...(this.#written ?? [])].flatMap(([index, from]): Piece[] => {
      const piece = data?.piece(index, from);
      return piece ? [[piece[0], piece[1].slice()]] : [];
    });
    return change(
      inode,
      this.#names && [...this.#names.keys()].map((name) => [name, entries?.get(name) ?? 0]),
      data && { keep: this.#keep, pieces, size: data.size },
    );
  }
}

function change(inode: Inode, entries: InodeChange['entries'], contents: InodeChange['contents']): InodeChange {
  const { ino, mode, nlink, uid, gid, atime, mtime, ctime, parent, name, target, source } = inode;
  return { ino, mode, nlink, uid, gid, atime, mtime, ctime, parent, name, target, source, entries, contents };
}

const piecesOf = (data: FileData): Piece[] =>
  data.chunkIndexes().flatMap((index) => [data.piece(index)].filter((piece) => piece !== undefined));

/** The whole of an inode that will not change, as a difference from `base`. Its bytes are not copied. */
export function describeWhole(inode: Inode, base: Inode | undefined): InodeChange {
  const { data, entries } = inode;
  const names = entries && [...new Set([...entries.keys(), ...(base?.entries?.keys() ?? [])])];
  return change(
    inode,
    names
      ?.filter((name) => entries?.get(name) !== base?.entries?.get(name))
      .map((name) => [name, entries?.get(name) ?? 0]),
    data && { keep: 0, pieces: piecesOf(data), size: data.size },
  );
}

export const blankInode = ({ ino, mode, uid, mtime }: InodeChange): Inode => new Inode(ino, mode, uid, mtime);

export function applyChange(inode: Inode, change: InodeChange): void {
  const { entries, contents } = change;
  inode.mode = change.mode;
  inode.nlink = change.nlink;
  inode.uid = change.uid;
  inode.gid = change.gid;
  inode.atime = change.atime;
  inode.mtime = change.mtime;
  inode.ctime = change.ctime;
  inode.parent = change.parent;
  inode.name = change.name;
  inode.target = change.target;
  inode.source = change.source;
  for (const [name, ino] of entries ?? []) {
    if (ino === 0) inode.entries?.delete(name);
    else inode.entries?.set(name, ino);
  }
  if (!contents || !inode.data) return;
  inode.data.resize(contents.keep);
  for (const piece of contents.pieces) inode.data.adopt(piece);
  inode.data.resize(contents.size);
}

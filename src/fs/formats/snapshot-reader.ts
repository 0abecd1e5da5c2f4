import { MAX_FILE_BYTES } from '../file-data.ts';
import {
  type Inode,
  PERMISSION_BITS,
  S_IFCHR,
  S_IFDIR,
  S_IFIFO,
  S_IFLNK,
  S_IFMT,
  S_IFREG,
  S_IFSOCK,
  type Timestamp,
} from '../inode.ts';
import { NAME_MAX, PATH_MAX } from '../locate.ts';
import type { Volume } from '../volume.ts';
import { corrupt, type Entry, entriesOf, type Node, SnapshotRefusal, unframe } from './snapshot-format.ts';

const TYPES = [S_IFREG, S_IFDIR, S_IFLNK, S_IFIFO, S_IFSOCK, S_IFCHR];
const MAX_ID = 2 ** 32 - 1;

const isTime = ({ sec, nsec }: Timestamp): boolean => Number.isInteger(sec) && Math.abs(sec) <= 2 ** 63 && nsec < 1e9;
const isName = (name: string): boolean => name.length <= NAME_MAX && !/^\.{0,2}$|[/\0]/.test(name);

function faultOf({ mode, uid, gid, atime, mtime, ctime, target, size, extents }: Node): string | undefined {
  const type = mode & S_IFMT;
  if (mode > (S_IFMT | PERMISSION_BITS) || !TYPES.includes(type)) return 'a mode that is not valid';
  if (uid > MAX_ID || gid > MAX_ID) return 'an owner that is not valid';
  if (![atime, mtime, ctime].every(isTime)) return 'a time that is not valid';
  if ((type === S_IFLNK) !== (target !== '') || target.length >= PATH_MAX || target.includes('\0'))
    return "a link's target that is not valid";
  if (size > (type === S_IFREG ? MAX_FILE_BYTES : 0)) return 'a size that is not valid';
  for (let at = 0, end = 0; at < extents.length; at += 2) {
    const inOrder = extents[at] >= end && extents[at + 1] > 0;
    end = extents[at] + extents[at + 1];
    if (!inOrder || end > size) return 'extents that are not valid';
  }
  return undefined;
}

/** Lays a snapshot's entries over a volume, in order. */
class Restorer {
  /** By entry. A removal has none, nor has a device. */
  readonly #inodes: (Inode | undefined)[] = [];
  #previous: Entry | undefined;
  #contentsUsed = 0;
  /** The latest ctime. */
  lastChange = -Infinity;

  constructor(
    readonly volume: Volume,
    readonly contents: Uint8Array,
  ) {}

  add(entry: Entry): void {
    const { parent, name, node, sameAs } = entry;
    const previous = this.#previous;
    this.#previous = entry;
    const fault = node && (sameAs ? 'both a mode and a link' : faultOf(node));
    if (fault) throw this.#corrupt(`has ${fault}`);
    if (!previous) {
      if (parent || name || !node || (node.mode & S_IFMT) !== S_IFDIR) throw this.#corrupt('is not the root');
      this.#inodes.push(this.#describe(this.volume.root, node));
      return;
    }
    const directory = this.#inodes[parent];
    if (!directory?.isDirectory) throw this.#corrupt('is not in a folder');
    if (!isName(name)) throw this.#corrupt('has a name that is not valid');
    if (parent === previous.parent ? name <= previous.name : parent < previous.parent)
      throw this.#corrupt('is out of order');
    this.#inodes.push(this.#place(directory, entry));
  }

  finish(): void {
    if (!this.#previous) throw corrupt('it has no root');
    if (this.#contentsUsed < this.contents.length) throw corrupt('it has contents that belong to no file');
  }

  #place(directory: Inode, { name, node, sameAs }: Entry): Inode | undefined {
    const { volume } = this;
    const ino = directory.entries?.get(name);
    const present = ino === undefined ? undefined : volume.get(ino);
    const type = node && node.mode & S_IFMT;
    if (node && type === S_IFDIR && present?.isDirectory) return this.#describe(present, node);
    if (node && type === S_IFCHR) {
      // Devices are the system's. A snapshot can touch one, but not make one.
      if (present?.type === S_IFCHR) this.#describe(present, node);
      return undefined;
    }
    if (!present && (node || sameAs) && !volume.hasRoomFor(1, 0))
      throw new SnapshotRefusal('the snapshot holds too many files', 'files');
    const inode = node ? this.#create(node) : sameAs ? this.#link(sameAs) : undefined;
    volume.setEntry(directory, name, inode?.ino ?? 0);
    directory.nlink += Number(inode?.isDirectory ?? false) - Number(present?.isDirectory ?? false);
    return inode?.isDirectory ? Object.assign(inode, { parent: directory.ino, name }) : inode;
  }

  #link(sameAs: number): Inode {
    const inode = this.#inodes[sameAs];
    if (!inode || inode.isDirectory) throw this.#corrupt('is a hard link to something that cannot have one');
    inode.nlink++;
    return inode;
  }

  #create(node: Node): Inode {
    const { volume, contents } = this;
    const { extents } = node;
    let fits = volume.hasRoomFor(0, node.target.length);
    const inode = volume.create(node.mode, node.uid, node.mtime, node.target);
    for (let at = 0; fits && at < extents.length; at += 2) {
      const length = extents[at + 1];
      if (length > contents.length - this.#contentsUsed) throw this.#corrupt('has contents that are missing');
      fits = volume.write(inode, extents[at], contents, this.#contentsUsed, length) === length;
      this.#contentsUsed += length;
    }
    if (!fits || (inode.data && volume.resize(inode, node.size)))
      throw new SnapshotRefusal('the snapshot holds too many bytes', 'fsBytes');
    return this.#describe(inode, node);
  }

  #describe(inode: Inode, { mode, uid, gid, atime, mtime, ctime }: Node): Inode {
    this.lastChange = Math.max(this.lastChange, ctime.sec + ctime.nsec / 1e9);
    return Object.assign(this.volume.edit(inode), { mode, uid, gid, atime, mtime, ctime });
  }

  #corrupt(fault: string): SnapshotRefusal {
    return corrupt(`entry ${this.#inodes.length} ${fault}`);
  }
}

/**
 * Copies a snapshot into a new volume, within its limits, or throws SnapshotRefusal. Returns when the last of its files
 * was changed, in seconds since 1970.
 */
export function readSnapshot(volume: Volume, snapshot: Uint8Array): number {
  const { index, contents } = unframe(snapshot, volume.limits.bytes);
  const restorer = new Restorer(volume, contents);
  for (const entry of entriesOf(index)) restorer.add(entry);
  restorer.finish();
  return restorer.lastChange;
}

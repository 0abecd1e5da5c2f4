import type { Steps } from '../../base/slices.ts';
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
import { applyAttributes, type InodeRecord } from '../journal.ts';
import { NAME_MAX, PATH_MAX } from '../locate.ts';
import { FIRST_USER_INO, type Volume } from '../volume.ts';
import { decodeRecords, Undecodable } from './inode-codec.ts';
import { corrupt, type LivePart, SnapshotRefusal, unframe } from './snapshot-format.ts';

const TYPES = [S_IFREG, S_IFDIR, S_IFLNK, S_IFIFO, S_IFSOCK, S_IFCHR];
const BYTES_PER_STEP = 1024 * 1024;
const MAX_NEXT_INO = 2 ** 48;
const MAX_ID = 2 ** 32 - 1;

const isTime = ({ sec, nsec }: Timestamp): boolean => Number.isInteger(sec) && Math.abs(sec) <= 2 ** 63 && nsec < 1e9;
const isName = (name: string): boolean => name.length <= NAME_MAX && !/^\.{0,2}$|[/\0]/.test(name);

function faultOf({
  mode,
  uid,
  gid,
  atime,
  mtime,
  ctime,
  target,
  size,
  extents,
  rdev,
}: InodeRecord): string | undefined {
  const type = mode & S_IFMT;
  if (mode > (S_IFMT | PERMISSION_BITS) || !TYPES.includes(type)) return 'a mode that is not valid';
  if (rdev > (type === S_IFCHR || type === S_IFSOCK ? MAX_ID : 0)) return 'a device number that is not valid';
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

const isPath = (path: unknown): boolean => typeof path === 'string' && path.split('/').every(isName);
const isCount = (count: unknown): boolean => Number.isSafeInteger(count) && (count as number) >= 0;
const isText = (text: unknown): boolean => typeof text === 'string';
const isFlag = (flag: unknown): boolean => flag === true;

const ORIGIN: Record<string, (value: unknown) => boolean> = {
  mount: isText,
  isTop: isFlag,
  isWhole: isFlag,
  number: isCount,
  mode: isCount,
  hostBytes: isCount,
  stamp: isText,
  movedFrom: isPath,
};
const BASE: typeof ORIGIN = { stamp: isText, digest: isText, isMoved: isFlag, isContested: isFlag };

const fits = (value: unknown, shape: typeof ORIGIN, needed: string): boolean =>
  typeof value === 'object' &&
  value !== null &&
  needed in value &&
  Object.entries(value).every(([key, member]) => Object.hasOwn(shape, key) && shape[key](member));

/** `around` is the mount that its folder is in. */
function isSoundInMount({ mode, origin, bases }: InodeRecord, around: string | undefined): boolean {
  if (origin === undefined) return bases === undefined;
  const type = mode & S_IFMT;
  if (!fits(origin, ORIGIN, 'mount') || (origin.isTop ? type !== S_IFDIR : origin.mount !== around)) return false;
  if (origin.hostBytes !== undefined && (type !== S_IFREG || origin.hostBytes > MAX_FILE_BYTES)) return false;
  const isBase = (pair: unknown): boolean => Array.isArray(pair) && isPath(pair[0]) && fits(pair[1], BASE, 'stamp');
  return bases === undefined || (origin.isTop === true && Array.isArray(bases) && bases.every(isBase));
}

/** Lays a snapshot's entries over a volume, in order. */
class Restorer {
  /** By entry. A removal has none, nor has the image's device. */
  readonly #inodes: (Inode | undefined)[] = [];
  #previous: InodeRecord | undefined;
  #contentsUsed = 0;
  readonly #mounts = new Set<string>();
  /** The latest ctime. */
  lastChange = -Infinity;

  constructor(
    readonly volume: Volume,
    readonly contents: Uint8Array,
    readonly live: LivePart | undefined,
  ) {}

  *add(entry: InodeRecord): Steps<void> {
    const { parent, name, sameAs } = entry;
    const node = entry.mode ? entry : undefined;
    const hasNumbers = entry.ino || entry.formerIno || entry.origin?.number !== undefined;
    if ((hasNumbers && !this.live) || entry.nlink || entry.keep || entry.entries || entry.source !== undefined)
      throw this.#corrupt('has an unexpected field');
    const previous = this.#previous;
    this.#previous = entry;
    const fault = node && (sameAs ? 'both a mode and a link' : faultOf(node));
    if (fault) throw this.#corrupt(`has ${fault}`);
    if (!previous) {
      if (
        parent ||
        name ||
        !node ||
        node.origin !== undefined ||
        node.bases !== undefined ||
        (node.mode & S_IFMT) !== S_IFDIR
      )
        throw this.#corrupt('is not the root');
      this.#inodes.push(this.#describe(this.volume.root, node));
      return;
    }
    if (this.live && node && !parent && !name) return yield* this.#addOrphan(node);
    const directory = this.#inodes[parent];
    if (!directory?.isDirectory) throw this.#corrupt('is not in a folder');
    if (!isName(name)) throw this.#corrupt('has a name that is not valid');
    if (parent === previous.parent ? name <= previous.name : parent < previous.parent)
      throw this.#corrupt('is out of order');
    if (
      !isSoundInMount(entry, directory.origin?.mount) ||
      (entry.origin?.isTop && this.#mounts.has(entry.origin.mount))
    )
      throw this.#corrupt('has a place in a mount that is not valid');
    if (entry.origin?.isTop) this.#mounts.add(entry.origin.mount);
    const inode = yield* this.#place(directory, entry, node);
    if (inode?.isDirectory && directory.origin) inode.origin ??= { mount: directory.origin.mount };
    this.#inodes.push(inode);
  }

  finish(): void {
    if (!this.#previous) throw corrupt('it has no root');
    if (this.#contentsUsed < this.contents.length) throw corrupt('it has contents that belong to no file');
  }

  *#place(directory: Inode, { name, sameAs }: InodeRecord, node: InodeRecord | undefined): Steps<Inode | undefined> {
    const { volume } = this;
    const ino = directory.entries?.get(name);
    const present = ino === undefined ? undefined : volume.get(ino);
    const type = node && node.mode & S_IFMT;
    if (node && type === S_IFDIR && present?.isDirectory && !node.isOpaque) return this.#describe(present, node);
    if (node && type === S_IFCHR && !node.rdev) {
      // It is the image's device, which has only been touched.
      if (present?.type === S_IFCHR) this.#describe(present, node);
      return undefined;
    }
    if ((node || sameAs) && !volume.hasRoomFor(1, 0))
      throw new SnapshotRefusal('the snapshot holds too many files', 'files');
    const inode = node ? yield* this.#create(node) : sameAs ? this.#link(sameAs) : undefined;
    volume.setEntry(directory, name, inode?.ino ?? 0);
    directory.countSubfolders(Number(inode?.isDirectory ?? false) - Number(present?.isDirectory ?? false));
    return inode && Object.assign(inode, { parent: directory.ino, name });
  }

  /** A file with no name, which a process has open. */
  *#addOrphan(node: InodeRecord): Steps<void> {
    if (node.origin !== undefined || node.bases !== undefined) throw this.#corrupt('has an unexpected field');
    this.volume.orphan(yield* this.#create(node));
    this.#inodes.push(undefined);
  }

  #link(sameAs: number): Inode {
    const inode = this.#inodes[sameAs];
    if (!inode || inode.isDirectory || inode.isElsewhere)
      throw this.#corrupt('is a hard link to something that cannot have one');
    inode.nlink++;
    return inode;
  }

  *#create(node: InodeRecord): Steps<Inode> {
    const { volume, contents } = this;
    const { extents } = node;
    let hasRoom = volume.hasRoomFor(0, node.target.length);
    const { ino, formerIno } = node;
    if (
      (ino && (ino < FIRST_USER_INO || ino >= (this.live?.nextIno ?? 0) || volume.get(ino))) ||
      formerIno >= FIRST_USER_INO
    )
      throw this.#corrupt('has a number that is not valid');
    const inode = volume.create(node.mode, node.uid, node.mtime, node.target, ino || undefined);
    Object.assign(inode, { rdev: node.rdev, formerIno });
    for (let at = 0; hasRoom && at < extents.length; at += 2) {
      const length = extents[at + 1];
      if (length > contents.length - this.#contentsUsed) throw this.#corrupt('has contents that are missing');
      for (let done = 0; hasRoom && done < length; done += BYTES_PER_STEP) {
        const step = Math.min(BYTES_PER_STEP, length - done);
        hasRoom = volume.write(inode, extents[at] + done, contents, this.#contentsUsed + done, step) === step;
        if (done > 0) yield;
      }
      this.#contentsUsed += length;
    }
    if (!hasRoom || (inode.data && volume.resize(inode, node.size)))
      throw new SnapshotRefusal('the snapshot holds too many bytes', 'fsBytes');
    return this.#describe(inode, node);
  }

  #describe(inode: Inode, node: InodeRecord): Inode {
    const { ctime } = node;
    this.lastChange = Math.max(this.lastChange, ctime.sec + ctime.nsec / 1e9);
    return applyAttributes(this.volume.edit(inode), node);
  }

  #corrupt(fault: string): SnapshotRefusal {
    return corrupt(`entry ${this.#inodes.length} ${fault}`);
  }
}

export interface SnapshotFacts {
  /** When the last of its files was changed, in seconds since 1970. */
  readonly lastChange: number;
  /** Its processes, if it is live. They have not been checked. */
  readonly patches: Uint8Array | undefined;
}

/** Copies a snapshot into a new volume, within its limits, or throws SnapshotRefusal. */
export function* readSnapshot(volume: Volume, snapshot: Uint8Array): Steps<SnapshotFacts> {
  const { index, contents, live } = yield* unframe(snapshot, volume.limits.bytes);
  if (live && !(live.nextIno >= FIRST_USER_INO && live.nextIno <= MAX_NEXT_INO))
    throw corrupt('its next inode number is not valid');
  if (live) volume.apply({ removed: [], changed: [], contents: [], nextIno: live.nextIno });
  const restorer = new Restorer(volume, contents, live);
  try {
    for (const entry of decodeRecords(index)) {
      yield* restorer.add(entry);
      yield;
    }
  } catch (error) {
    throw error instanceof Undecodable ? corrupt(error.message) : error;
  }
  restorer.finish();
  return { lastChange: restorer.lastChange, patches: live?.patches };
}

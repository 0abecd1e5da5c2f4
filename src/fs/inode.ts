import type { ByteString } from '../base/bytes.ts';
import { type Credentials, isInGroup, isRoot, speaksFor } from './credentials.ts';
import { FileData } from './file-data.ts';
import type { Base, Origin } from './mounted.ts';

export const S_IFMT = 0o170000;
export const S_IFSOCK = 0o140000;
export const S_IFLNK = 0o120000;
export const S_IFREG = 0o100000;
export const S_IFDIR = 0o040000;
export const S_IFCHR = 0o020000;
export const S_IFIFO = 0o010000;
export const S_ISUID = 0o4000;
export const S_ISGID = 0o2000;
export const S_ISVTX = 0o1000;
export const S_IXGRP = 0o010;
const ANY_EXECUTE = 0o111;
export const PERMISSION_BITS = 0o7777;

export const R_OK = 4;
export const W_OK = 2;
export const X_OK = 1;

export const BLOCK_BYTES = 4096;

export interface Timestamp {
  readonly sec: number;
  readonly nsec: number;
}

export function timestampAt(milliseconds: number): Timestamp {
  const sec = Math.floor(milliseconds / 1000);
  return { sec, nsec: Math.min(999_999, Math.round((milliseconds - sec * 1000) * 1000)) * 1000 };
}

/** Where a file's contents or a folder's entries come from, until they are first needed. */
export interface Source {
  /** An asset is the same for every sandbox; the others belong to one sandbox's owner. */
  readonly kind: 'asset' | 'host';
  readonly key: string;
  /** A file's size, if that is known without loading it. */
  readonly size?: number;
}

/** The behaviour of an inode that the kernel makes up, as in /proc. `viewer` is the process that looks. */
export interface Virtual<Viewer = never> {
  /** For a folder. */
  names?(viewer: Viewer): ByteString[];
  child?(name: ByteString, viewer: Viewer): Inode | undefined;
  /** For a link that leads to an open file, whatever its target says. */
  readonly jump?: Inode;
  /** What `..` means. */
  readonly parent?: Inode;
}

export interface Stat {
  readonly dev: number;
  readonly ino: number;
  readonly mode: number;
  readonly nlink: number;
  readonly uid: number;
  readonly gid: number;
  readonly rdev: number;
  readonly size: number;
  /** In units of 512 bytes. */
  readonly blocks: number;
  readonly atime: Timestamp;
  readonly mtime: Timestamp;
  readonly ctime: Timestamp;
}

const VOLUME_DEVICE = 0x801;
const VIRTUAL_DEVICE = 0x16;

export class Inode {
  nlink: number;
  gid: number;
  atime: Timestamp;
  mtime: Timestamp;
  ctime: Timestamp;
  data: FileData | undefined;
  entries: Map<ByteString, number> | undefined;
  /** A folder's parent, and its name there. For a file, where it was last put. */
  parent = 0;
  name: ByteString = '';
  target: ByteString = '';
  rdev = 0;
  /** For a copy of the system image's inode: that one's number, which programs go on seeing. */
  formerIno = 0;
  /** For a folder of the image that has not been loaded: the names that it will not have. */
  hidden: ReadonlySet<ByteString> | undefined = undefined;
  source: Source | undefined = undefined;
  /** Every folder in a mount has one, and so has whatever came from the host. */
  origin: Origin | undefined = undefined;
  /** For the top of a mount: what the host had where the sandbox has changed something, by the host's path. */
  bases: Map<ByteString, Base> | undefined = undefined;
  virtual: Virtual | undefined = undefined;
  /** The one volume that may change this object. Others copy it first. */
  owner: object | undefined = undefined;

  constructor(
    readonly ino: number,
    public mode: number,
    public uid: number,
    time: Timestamp,
  ) {
    this.nlink = this.isDirectory ? 2 : 1;
    this.gid = uid;
    this.atime = this.mtime = this.ctime = time;
    this.data = this.type === S_IFREG ? new FileData() : undefined;
    this.entries = this.isDirectory ? new Map() : undefined;
  }

  get type(): number {
    return this.mode & S_IFMT;
  }

  get isDirectory(): boolean {
    return this.type === S_IFDIR;
  }

  get size(): number {
    if (this.data) return this.source?.size ?? (this.origin?.hostBytes ?? 0) + this.data.size;
    return this.isDirectory ? BLOCK_BYTES : this.target.length;
  }

  /** Whether some of a file's contents have yet to be fetched. */
  get isElsewhere(): boolean {
    return this.source !== undefined || this.origin?.hostBytes !== undefined;
  }

  /** What counts against a sandbox's `fsBytes`. */
  get storedBytes(): number {
    return this.data ? this.data.storedBytes : this.target.length;
  }

  /** Stays the same when a file of the system image is copied up. */
  get identity(): number {
    return this.formerIno || this.ino;
  }

  allows(who: Credentials, access: number): boolean {
    const { mode } = this;
    if (isRoot(who)) return !(access & X_OK) || this.isDirectory || (mode & ANY_EXECUTE) !== 0;
    const bits = who.user.effective === this.uid ? mode >> 6 : isInGroup(who, this.gid) ? mode >> 3 : mode;
    return (bits & access) === access;
  }

  /** Its mode once `who` has given it away, or has written to it without being root. */
  modeWithoutSetIds(who: Credentials): number {
    const { mode } = this;
    if (!(mode & (S_ISUID | S_ISGID)) || this.isDirectory) return mode;
    return mode & ~(mode & S_IXGRP || !speaksFor(who, this.gid) ? S_ISUID | S_ISGID : S_ISUID);
  }

  /** A folder whose count is one does not count its subfolders. */
  countSubfolders(change: number): void {
    if (this.nlink > 1) this.nlink += change;
  }

  clone(): Inode {
    const copy = Object.assign(new Inode(this.ino, this.mode, this.uid, this.mtime), this);
    copy.data = this.data?.clone();
    copy.entries = this.entries && new Map(this.entries);
    copy.bases = this.bases && new Map(this.bases);
    return copy;
  }

  stat(): Stat {
    const { mode, uid, gid, rdev, size, atime, mtime, ctime, origin } = this;
    const ino = origin?.number ?? this.identity;
    // As on overlayfs, one tells programs that the count says nothing about a mounted folder's subfolders.
    const nlink = this.entries && origin ? Math.min(1, this.nlink) : this.nlink;
    const stored = this.data && !this.isElsewhere ? this.data.storedBytes : this.type === S_IFLNK ? 0 : size;
    const blocks = Math.ceil(stored / BLOCK_BYTES) * (BLOCK_BYTES / 512);
    const dev = this.virtual ? VIRTUAL_DEVICE : VOLUME_DEVICE;
    return { dev, ino, mode, nlink, uid, gid, rdev, size, blocks, atime, mtime, ctime };
  }
}

import type { ByteString } from '../../base/bytes.ts';
import type { Errno } from '../../base/errno.ts';
import type { Timestamp } from '../../fs/inode.ts';
import type { HostEntry } from '../../fs/mounted.ts';

/** What the kernel asks of the host about its mounts. All is plain data, and every path is a host path. */

export interface MountSpec {
  /** The path that the option `mounts` gave. */
  readonly mount: ByteString;
  /** The top's. */
  readonly ino: number;
  readonly writable: boolean;
  readonly excludes: boolean;
}

/** What has a name, nothing, or why the host cannot say. */
export type Found = HostEntry | undefined | Errno;

export interface HostListing {
  /** Sorted, with slashes between. */
  readonly names: ByteString;
  /** For the first of them. */
  readonly found: readonly Found[];
  /** Whether no other spelling leads to a member. */
  readonly isExact: boolean;
}

export type Access = 'read' | 'write' | 'append';
/** The kernel's number for a file that the host keeps open. */
export type Handle = number;

export interface Block {
  readonly entry: HostEntry;
  readonly bytes: Uint8Array;
}

export interface Version {
  readonly entry: HostEntry;
  /** Empty for a file that is too large. */
  readonly digest: string;
  readonly bytes?: Uint8Array;
}

/** What a change has left at a name, and made of the folders that it touched. */
export interface Changed {
  readonly entry: HostEntry | undefined;
  readonly folders: readonly HostEntry[];
}

export interface Attributes {
  readonly mode?: number;
  readonly atime?: Timestamp;
  readonly mtime?: Timestamp;
}

export interface Opening {
  readonly access: Access;
  readonly truncate: boolean;
  /** With it, a file that is missing is made. */
  readonly mode?: number;
  readonly exclusive?: boolean;
}

export interface MountQuestions {
  /** Answers for each of `names`, and then, below the first, for as much of `rest` as there is. */
  look(folder: ByteString, names: readonly ByteString[], rest: readonly ByteString[]): Found[];
  /** The host may leave out the last folders, and gives nothing for one with more than `atMost` members. */
  list(folders: readonly ByteString[], atMost: number): (HostListing | Errno | undefined)[];
  /** Small files, each if it still has the size that is given. */
  readAhead(paths: readonly ByteString[], sizes: readonly number[]): (Uint8Array | undefined)[];
  /** The first bytes. The file stays open if there are more. */
  open(handle: Handle, path: ByteString, length: number): Block;
  /** Opens a file that was read whole, unless another has taken its place. */
  reopen(handle: Handle, path: ByteString, id: string): void;
  duplicate(handle: Handle, of: Handle): Block;
  read(handle: Handle, offset: number, length: number): Block;
  /** The first lock on a file is being taken, or the last has gone. In between, nobody else may write to it. */
  lock(handle: Handle, isLocked: boolean): Block;
  close(handle: Handle): void;
  /** With `isBase`, the sandbox is about to change its own copy. */
  take(path: ByteString, maxBytes: number, isBase: boolean): Version;
  /** Refuses if `exclude` hides one of `paths`, or anything that would move. A folder's path ends in a slash. */
  admit(paths: readonly ByteString[], moves?: readonly (readonly [from: ByteString, to: ByteString])[]): void;
  /** The kernel knows of all that the host has refused. */
  resume(): void;
}

/** The calls under way wait for these. After the host refuses one, it drops them all until `resume`. */
export interface MountChanges {
  openToWrite(handle: Handle, path: ByteString, opening: Opening, time: Timestamp): Changed;
  /** Without an offset, it appends. */
  write(handle: Handle, offset: number | undefined, bytes: Uint8Array, time: Timestamp): HostEntry;
  truncate(handle: Handle, size: number, time: Timestamp): HostEntry;
  sync(handle: Handle): void;
  mkdir(path: ByteString, mode: number, time: Timestamp): Changed;
  symlink(path: ByteString, target: ByteString, time: Timestamp): Changed;
  remove(path: ByteString, isFolder: boolean, time: Timestamp): Changed;
  rename(from: ByteString, to: ByteString, mayReplace: boolean, time: Timestamp): Changed;
  setAttributes(path: ByteString, attributes: Attributes, time: Timestamp): Changed;
  /** Fails the calls under way, since both sides have changed a file of an ordinary mount. */
  contest(path: ByteString): void;
}

export type MountOperations = MountQuestions & MountChanges;
export type MountOperation = keyof MountOperations;

export const CHANGES: ReadonlySet<MountOperation> = new Set<keyof MountChanges>([
  'openToWrite',
  'write',
  'truncate',
  'sync',
  'mkdir',
  'symlink',
  'remove',
  'rename',
  'setAttributes',
  'contest',
]);

/** The host does these in order, whichever mounts they are for. */
export type MountBatch = readonly (readonly [mount: ByteString, operation: MountOperation, args: unknown[]])[];

export interface MountAnswers {
  readonly answers: readonly unknown[];
  /** From this one on, the changes were refused or dropped. */
  readonly refusedFrom?: number;
}

/** What `apply` has written, by path. */
export type Applied = ReadonlyMap<ByteString, Version>;

import { type ByteString, byteStringToText } from '../base/bytes.ts';
import type { Errno } from '../base/errno.ts';
import { type Inode, S_IFLNK, type Timestamp } from './inode.ts';
import type { Actor, Location } from './locate.ts';
import type { Volume } from './volume.ts';

/**
 * What the host has said of its files is only cached in a volume. What the sandbox changes in an ordinary mount is kept
 * as any other file is, over the host's, with the folders that lead to it. A host path is relative to the mount's root,
 * which has the empty one.
 */

/** How an inode in a mount relates to the host's files. Snapshots and stores keep it as JSON. */
export interface Origin {
  /** The path that the option `mounts` gave. */
  readonly mount: ByteString;
  readonly isTop?: boolean;
  /** For the top, in a snapshot: all of the mount's files are there, so it opens without the host. */
  readonly isWhole?: boolean;
  /** The inode number that programs see, which must not change when the cache does. */
  readonly number?: number;
  /** The host's mode. Absent if the sandbox made it. */
  readonly mode?: number;
  /** So many of a file's first bytes are on the host, and its data follows them. */
  readonly hostBytes?: number;
  /** Which version of the host's file those are. */
  readonly stamp?: string;
  /** Where the host has it, if the sandbox has moved it and still reads it from there. */
  readonly movedFrom?: ByteString;
}

/** What the host had at a path when the sandbox changed or removed that. It hides the host's. Kept as JSON too. */
export interface Base {
  /** Empty if the host had nothing. */
  readonly stamp: string;
  readonly digest?: string;
  /** The sandbox shows it under another name. */
  readonly isMoved?: boolean;
  /** A call has failed for a conflict here, so the sandbox's version stands. */
  readonly isContested?: boolean;
}

/** A file, folder or link of the host's. */
export interface HostEntry {
  /** As the host spells it, which on some disks is not as it was asked for. */
  readonly name: ByteString;
  readonly mode: number;
  readonly size: number;
  readonly mtime: Timestamp;
  readonly ctime: Timestamp;
  readonly target: ByteString;
  /** Tells it from another that takes its place. Empty where the host cannot. */
  readonly id: string;
}

/**
 * What mounts add to looking names up and changing them. Each may answer BLOCKED. The last four are asked once a change
 * has passed its checks, and answer zero if the volume is to make it. Removals and renames are asked about anywhere.
 */
export interface MountedNames {
  /** `rest` is the path that is still to be walked after it. */
  find(actor: Actor, folder: Inode, name: ByteString, rest: ByteString): Inode | undefined | Errno;
  namesIn(actor: Actor, folder: Inode): ByteString[] | Errno;
  /** The name that a folder has for what a location leads to. */
  spelling(location: Location): ByteString;
  create(actor: Actor, location: Location, mode: number, target: ByteString): Errno | 0;
  link(actor: Actor, inode: Inode, location: Location): Errno | 0;
  remove(actor: Actor, location: Location): Errno | 0;
  rename(actor: Actor, from: Location, to: Location, mayReplace: boolean): Errno | 0;
  /** For a file that is about to be made shorter. */
  beforeCutting(actor: Actor, inode: Inode): Errno | 0;
}

export const joinPath = (folder: ByteString, name: ByteString): ByteString =>
  folder === '' || name === '' ? folder + name : `${folder}/${name}`;
export const folderOf = (path: ByteString): ByteString => path.slice(0, Math.max(0, path.lastIndexOf('/')));
export const nameOf = (path: ByteString): ByteString => path.slice(path.lastIndexOf('/') + 1);
export const isWithin = (path: ByteString, folder: ByteString): boolean =>
  folder === '' || (path.startsWith(folder) && (path.length === folder.length || path[folder.length] === '/'));

/** The same for all the spellings that some disk takes for one name: macOS and Windows ignore case, and macOS accents' form. */
export const folded = (name: ByteString): string => byteStringToText(name).normalize('NFD').toUpperCase().toLowerCase();

/** The path from the top of its mount to a folder, by the sandbox's names. */
export function pathInMount(volume: Volume, folder: Inode): ByteString {
  let path = '';
  for (let at = folder; !at.origin?.isTop; at = volume.get(at.parent)) path = joinPath(at.name, path);
  return path;
}

/** The host path that shows through a member of a folder which shows `shown`. Nothing shows where the host's has moved. */
export function shownThrough(
  top: Inode,
  shown: ByteString | undefined,
  name: ByteString,
  member: Inode | undefined,
): ByteString | undefined {
  if (member?.origin?.movedFrom !== undefined || shown === undefined) return member?.origin?.movedFrom;
  const path = joinPath(shown, name);
  return top.bases?.get(path)?.isMoved ? undefined : path;
}

/** Whether it is the host's own file or folder, of which the sandbox has changed at most the mode and times. */
export const followsHost = ({ origin, data }: Inode): boolean =>
  origin?.mode !== undefined &&
  origin.movedFrom === undefined &&
  (!data || (origin.hostBytes !== undefined && !data.size));

/** Pipes, sockets and other mounts stay in the sandbox. */
export const belongsOnHost = (inode: Inode): boolean =>
  inode.type === S_IFLNK || inode.data !== undefined || (inode.isDirectory && !inode.origin?.isTop);

/** Whether a file's first bytes are read from the host. */
export const isOnHost = ({ origin }: Inode): boolean => origin?.hostBytes !== undefined;

/** A folder of the host's that is the sandbox's own only to hold a change below it. */
export const isOnlyAWay = (inode: Inode): boolean =>
  inode.isDirectory && followsHost(inode) && inode.mode === inode.origin?.mode;

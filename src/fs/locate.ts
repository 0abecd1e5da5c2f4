import type { ByteString } from '../base/bytes.ts';
import { BLOCKED, EACCES, ELOOP, ENAMETOOLONG, ENOENT, ENOTDIR, type Errno, isErrno } from '../base/errno.ts';
import type { Credentials } from './credentials.ts';
import { type Inode, S_IFLNK, type Timestamp, type Virtual, X_OK } from './inode.ts';
import type { MountedNames } from './mounted.ts';
import type { Volume } from './volume.ts';

export const PATH_MAX = 4096;
export const NAME_MAX = 255;
const MAX_LINKS_FOLLOWED = 40;
const FUEL_PER_WALK = 20;
const FUEL_PER_CHARACTER = 2;
const SLASH = 0x2f;

/** Whoever is using the files. */
export interface Actor {
  readonly volume: Volume;
  readonly credentials: Credentials;
  /** Without it, only the sandbox's own files show in a mount. */
  readonly mounts?: MountedNames;
  now(): Timestamp;
  /** Told of work that grows with the input, in fuel. */
  charge(fuel: number): void;
  /** Starts loading an inode's source. Returns BLOCKED, why it could not be loaded, or zero to go on without it. */
  load(inode: Inode): Errno | 0;
}

/** Where a path leads. Only its last name may be missing. */
export interface Location {
  readonly directory: Inode;
  /** Empty for the root. */
  readonly name: ByteString;
  readonly inode: Inode | undefined;
  /** The path ended in a slash. */
  readonly wantsDirectory: boolean;
}

/** What to do when the last name is a symbolic link. A slash after it forces the link, unless the rule is `never`. */
export type Follow = 'always' | 'beforeSlash' | 'never';

/** `rest` is the path that will be walked from there. */
export function childOf(actor: Actor, directory: Inode, name: ByteString, rest = ''): Inode | undefined | Errno {
  if (name === '.') return directory;
  const virtual = directory.virtual as Virtual<Actor> | undefined;
  // A removed folder still leads to its parent, unless that has gone too.
  if (name === '..') return virtual?.parent ?? actor.volume.get(directory.parent) ?? undefined;
  if (virtual) return virtual.child?.(name, actor);
  if (directory.origin && actor.mounts) return actor.mounts.find(actor, directory, name, rest);
  const ino = directory.entries?.get(name);
  return ino === undefined ? undefined : actor.volume.get(ino);
}

/** A folder's names. Those of a mounted or virtual one are in order. */
export function namesIn(actor: Actor, directory: Inode): ByteString[] | Errno {
  const unavailable = directory.source ? actor.load(directory) : 0;
  if (unavailable) return unavailable;
  if (directory.origin && actor.mounts) return actor.mounts.namesIn(actor, directory);
  const virtual = directory.virtual as Virtual<Actor> | undefined;
  const names = [...(directory.entries?.keys() ?? [])];
  return virtual?.names?.(actor) ?? (virtual || directory.origin ? names.sort() : names);
}

/** How much of a path the last walk has read, with the targets of its links. */
let walkedLength = 0;

export function locate(actor: Actor, start: Inode, path: ByteString, follow: Follow): Location | Errno {
  walkedLength = path.length;
  const location = walk(actor, start, path, follow);
  // A walk that waits for a load is made again, and whether it has to wait must not show in the fuel.
  if (location !== BLOCKED) actor.charge(FUEL_PER_WALK + FUEL_PER_CHARACTER * walkedLength);
  return location;
}

function walk(actor: Actor, start: Inode, wholePath: ByteString, follow: Follow): Location | Errno {
  if (wholePath === '') return ENOENT;
  if (wholePath.length >= PATH_MAX) return ENAMETOOLONG;
  let path = wholePath;
  let directory = start;
  let at = 0;
  let linksLeft = MAX_LINKS_FOLLOWED;
  for (;;) {
    if (at === 0 && path.charCodeAt(0) === SLASH) {
      directory = actor.volume.root;
      at = skipSlashes(path, 0);
      if (at === path.length) return { directory, name: '', inode: directory, wantsDirectory: true };
    }
    if (!directory.isDirectory) return ENOTDIR;
    if (!directory.allows(actor.credentials, X_OK)) return EACCES;
    const unavailable = directory.source ? actor.load(directory) : 0;
    if (unavailable) return unavailable;

    const slash = path.indexOf('/', at);
    const nameEnd = slash < 0 ? path.length : slash;
    if (nameEnd - at > NAME_MAX) return ENAMETOOLONG;
    const name = path.slice(at, nameEnd);
    at = skipSlashes(path, nameEnd);
    const isLast = at === path.length;
    let inode = childOf(actor, directory, name, directory.origin ? path.slice(at) : '');
    if (isErrno(inode)) return inode;

    if (inode?.type === S_IFLNK && (!isLast || follow === 'always' || (slash >= 0 && follow === 'beforeSlash'))) {
      if (linksLeft-- === 0) return ELOOP;
      if (!inode.virtual?.jump) {
        path = inode.target + path.slice(nameEnd);
        walkedLength += inode.target.length;
        at = 0;
        continue;
      }
      inode = inode.virtual.jump;
    }
    if (isLast) return { directory, name, inode, wantsDirectory: slash >= 0 };
    if (!inode) return ENOENT;
    directory = inode;
  }
}

function skipSlashes(path: ByteString, from: number): number {
  let at = from;
  while (at < path.length && path.charCodeAt(at) === SLASH) at++;
  return at;
}

/** The inode that a location names, which must exist. */
export function existing(location: Location | Errno): Inode | Errno {
  if (isErrno(location)) return location;
  if (!location.inode) return ENOENT;
  return location.wantsDirectory && !location.inode.isDirectory ? ENOTDIR : location.inode;
}

/** The absolute path of a folder, unless it has been removed. */
export function pathOf(volume: Volume, directory: Inode): ByteString | undefined {
  if (directory.nlink === 0) return undefined;
  let path = '';
  for (let inode = directory; inode.name !== ''; inode = inode.virtual?.parent ?? volume.get(inode.parent)) {
    path = `/${inode.name}${path}`;
  }
  return path || '/';
}

import type { ByteString } from '../base/bytes.ts';
import {
  EACCES,
  EBUSY,
  EEXIST,
  EINVAL,
  EISDIR,
  EMLINK,
  ENAMETOOLONG,
  ENOENT,
  ENOSPC,
  ENOTDIR,
  ENOTEMPTY,
  EPERM,
  type Errno,
  EXDEV,
  isErrno,
} from '../base/errno.ts';
import { copyUp, isFixedFolder } from './copy-up.ts';
import { isOrIsRoot, speaksFor, USERS } from './credentials.ts';
import { type Inode, R_OK, S_IFDIR, S_IFMT, S_ISGID, S_ISVTX, S_IXGRP, W_OK, X_OK } from './inode.ts';
import { type Actor, type Location, namesIn } from './locate.ts';
import { ROOT_INO } from './volume.ts';

/** The changes that add, move and remove names. Each checks everything first, so that it happens whole or not at all. */

export const MAX_DIRECTORY_DEPTH = 4096;
const FUEL_PER_ANCESTOR = 5;
const LINK_MAX = 65000;

const isDots = (name: ByteString): boolean => name === '' || name === '.' || name === '..';

function checkWritable(actor: Actor, directory: Inode): Errno | 0 {
  if (directory.nlink === 0 || directory.virtual) return ENOENT;
  return directory.allows(actor.credentials, W_OK | X_OK) ? 0 : EACCES;
}

export function checkAdd(
  actor: Actor,
  { directory, inode, wantsDirectory }: Location,
  isDirectory: boolean,
  bytes: number,
): Errno | 0 {
  if (inode) return EEXIST;
  if (wantsDirectory && !isDirectory) return ENOENT;
  return checkWritable(actor, directory) || (actor.volume.hasRoomFor(1, bytes) ? 0 : ENOSPC);
}

function checkRemove(actor: Actor, directory: Inode, victim: Inode): Errno | 0 {
  const mayOverrideSticky = isOrIsRoot(actor.credentials, victim.uid) || isOrIsRoot(actor.credentials, directory.uid);
  if (directory.virtual) return EACCES;
  return checkWritable(actor, directory) || (directory.mode & S_ISVTX && !mayOverrideSticky ? EPERM : 0);
}

function checkEmpty(actor: Actor, directory: Inode): Errno | 0 {
  if (!directory.isDirectory) return 0;
  if (directory.virtual || directory.origin?.isTop) return EBUSY;
  const names = directory.entries?.size ? ENOTEMPTY : namesIn(actor, directory);
  return isErrno(names) ? names : names.length > 0 ? ENOTEMPTY : 0;
}

/** The numbers of a folder and of those above it. */
function ancestry(actor: Actor, directory: Inode): number[] {
  const inos = [directory.ino];
  for (let inode = directory; inode.ino !== ROOT_INO; inos.push(inode.ino)) inode = actor.volume.get(inode.parent);
  actor.charge(FUEL_PER_ANCESTOR * inos.length);
  return inos;
}

const crossesMounts = (from: Inode | undefined, to: Inode): boolean => from?.origin?.mount !== to.origin?.mount;

/** The same place, by the name that its folder has for it. Some disks take several spellings for one name. */
const asSpelt = ({ mounts }: Actor, location: Location): Location =>
  mounts && location.directory.origin ? { ...location, name: mounts.spelling(location) } : location;

/** Points a name at `child`, or at nothing, and keeps the folder's times and link count right. */
function setName(actor: Actor, { directory, name, inode: before }: Location, child: Inode | undefined): void {
  const { volume } = actor;
  const own = volume.edit(directory);
  const ownChild = child && volume.edit(child);
  volume.setEntry(own, name, ownChild?.ino ?? 0);
  if (!own.origin) own.countSubfolders(Number(child?.isDirectory ?? false) - Number(before?.isDirectory ?? false));
  own.mtime = own.ctime = actor.now();
  if (!ownChild) return;
  ownChild.ctime = own.mtime;
  ownChild.parent = own.ino;
  ownChild.name = name;
}

function dropLink(actor: Actor, inode: Inode): void {
  const own = actor.volume.edit(inode);
  own.nlink = own.isDirectory ? 0 : own.nlink - 1;
  own.ctime = actor.now();
  actor.volume.collect(own);
}

export function createNode(actor: Actor, location: Location, mode: number, target: ByteString = ''): Inode | Errno {
  const isDirectory = (mode & S_IFMT) === S_IFDIR;
  const refusal = checkAdd(actor, location, isDirectory, target.length) || copyUp(actor, location.directory);
  if (refusal) return refusal;
  if (isDirectory && ancestry(actor, location.directory).length > MAX_DIRECTORY_DEPTH) return ENAMETOOLONG;
  const { origin } = location.directory;
  const diverted = origin && actor.mounts?.create(actor, location, mode, target);
  if (diverted) return diverted;
  const { credentials } = actor;
  const isShared = (location.directory.mode & S_ISGID) !== 0;
  const inode = actor.volume.create(mode, credentials.user.effective, actor.now(), target);
  inode.gid = isShared ? location.directory.gid : credentials.group.effective;
  if (isShared && isDirectory) inode.mode |= S_ISGID;
  else if (mode & S_IXGRP && !speaksFor(credentials, inode.gid)) inode.mode &= ~S_ISGID;
  if (origin && isDirectory) inode.origin = { mount: origin.mount };
  setName(actor, location, inode);
  inode.atime = inode.mtime = inode.ctime;
  return inode;
}

/** As with Debian's fs.protected_hardlinks. */
function mayLink({ credentials }: Actor, inode: Inode): boolean {
  const isPlain = inode.data !== undefined && inode.modeWithoutSetIds(USERS.root) === inode.mode;
  return isOrIsRoot(credentials, inode.uid) || (isPlain && inode.allows(credentials, R_OK | W_OK));
}

export function linkNode(actor: Actor, inode: Inode, location: Location): Errno | 0 {
  const refusal = checkAdd(actor, location, false, 0);
  if (refusal) return refusal;
  if (inode.virtual || crossesMounts(actor.volume.get(inode.parent), location.directory)) return EXDEV;
  if (inode.isDirectory || !mayLink(actor, inode)) return EPERM;
  if (inode.nlink === 0) return ENOENT;
  if (inode.nlink >= LINK_MAX) return EMLINK;
  const diverted = location.directory.origin && actor.mounts?.link(actor, inode, location);
  const failure = diverted || copyUp(actor, inode) || copyUp(actor, location.directory);
  if (failure) return failure;
  actor.volume.edit(inode).nlink++;
  setName(actor, location, inode);
  return 0;
}

export function removeNode(actor: Actor, location: Location, asDirectory: boolean): Errno | 0 {
  const { directory, name, inode } = location;
  if (isDots(name)) return !asDirectory ? EISDIR : name === '.' ? EINVAL : name === '..' ? ENOTEMPTY : EBUSY;
  if (!inode) return ENOENT;
  if (!asDirectory && location.wantsDirectory) return inode.isDirectory ? EISDIR : ENOTDIR;
  const spelt = asSpelt(actor, location);
  const refusal =
    checkRemove(actor, directory, inode) ||
    checkKind(inode, asDirectory) ||
    checkEmpty(actor, inode) ||
    actor.mounts?.remove(actor, spelt) ||
    copyUp(actor, directory);
  if (refusal) return refusal;
  setName(actor, spelt, undefined);
  dropLink(actor, inode);
  return 0;
}

/** Whether `victim` can be removed or replaced by something that is, or is not, a folder. */
function checkKind(victim: Inode, asDirectory: boolean): Errno | 0 {
  if (victim.isDirectory === asDirectory) return 0;
  return asDirectory ? ENOTDIR : EISDIR;
}

export function renameNode(actor: Actor, source: Location, destination: Location, mayReplace: boolean): Errno | 0 {
  const from = asSpelt(actor, source);
  const spelt = asSpelt(actor, destination);
  const respells =
    spelt.directory.ino === from.directory.ino && spelt.name === from.name && destination.name !== from.name;
  const to = respells ? { ...destination, inode: undefined } : spelt;
  const { inode } = from;
  if (isDots(from.name)) return EBUSY;
  if (isDots(to.name)) return mayReplace ? EBUSY : EEXIST;
  if (!inode) return ENOENT;
  if (to.inode && !mayReplace) return EEXIST;
  if (!inode.isDirectory && (from.wantsDirectory || to.wantsDirectory)) return ENOTDIR;
  if (inode.virtual || to.directory.virtual || crossesMounts(from.directory, to.directory)) return EXDEV;
  if (inode.origin?.isTop) return EBUSY;
  if (to.directory.nlink === 0) return ENOENT;
  if (inode.isDirectory && ancestry(actor, to.directory).includes(inode.ino)) return EINVAL;
  if (to.inode?.isDirectory && ancestry(actor, from.directory).includes(to.inode.ino)) return ENOTEMPTY;
  if (inode.ino === to.inode?.ino) return 0;

  const changesParent = inode.isDirectory && from.directory.ino !== to.directory.ino;
  const refusal =
    checkRemove(actor, from.directory, inode) ||
    (to.inode ? checkRemove(actor, to.directory, to.inode) : checkWritable(actor, to.directory)) ||
    (to.inode ? checkKind(to.inode, inode.isDirectory) : 0) ||
    (changesParent && !inode.allows(actor.credentials, W_OK) ? EACCES : 0) ||
    (to.inode ? checkEmpty(actor, to.inode) : 0) ||
    // As on overlayfs. `mv` then copies it.
    (isFixedFolder(inode) ? EXDEV : 0) ||
    actor.mounts?.rename(actor, from, to, mayReplace) ||
    copyUp(actor, inode) ||
    copyUp(actor, to.directory);
  if (refusal) return refusal;
  setName(actor, from, undefined);
  setName(actor, to, inode);
  if (to.inode) dropLink(actor, to.inode);
  return 0;
}

import { S_IFDIR } from '../../fs/inode.ts';

/** WASI's `rights`. They fit in a small integer. */
export const Right = {
  datasync: 1 << 0,
  read: 1 << 1,
  seek: 1 << 2,
  setFlags: 1 << 3,
  sync: 1 << 4,
  tell: 1 << 5,
  write: 1 << 6,
  advise: 1 << 7,
  allocate: 1 << 8,
  createDirectory: 1 << 9,
  createFile: 1 << 10,
  linkSource: 1 << 11,
  linkTarget: 1 << 12,
  open: 1 << 13,
  readdir: 1 << 14,
  readlink: 1 << 15,
  renameSource: 1 << 16,
  renameTarget: 1 << 17,
  pathStat: 1 << 18,
  pathSetSize: 1 << 19,
  pathSetTimes: 1 << 20,
  stat: 1 << 21,
  setSize: 1 << 22,
  setTimes: 1 << 23,
  symlink: 1 << 24,
  removeDirectory: 1 << 25,
  unlink: 1 << 26,
  poll: 1 << 27,
  shutdown: 1 << 28,
  accept: 1 << 29,
} as const;

export const ALL_RIGHTS = 2 ** 30 - 1;

/** From `createDirectory` to `pathSetTimes`, and from `symlink` to `unlink`. */
const ONLY_FOR_FOLDERS = (Right.stat - Right.createDirectory) | (Right.poll - Right.symlink);
/** A folder keeps `read`, so that reading it fails with EISDIR as on Linux. */
const NEVER_FOR_FOLDERS =
  Right.seek | Right.tell | Right.write | Right.allocate | Right.setSize | Right.shutdown | Right.accept;

/** The rights that apply to a type of file. */
export const rightsFor = (type: number): number =>
  ALL_RIGHTS & ~(type === S_IFDIR ? NEVER_FOR_FOLDERS : ONLY_FOR_FOLDERS);

export const toRights = (rights: bigint): number => Number(rights & BigInt(ALL_RIGHTS));

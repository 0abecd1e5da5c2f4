// The synchronous form of each call on one file. modules/fs.ts derives the other forms.

import { COPYFILE_EXCL } from 'unenv/node/internal/fs/constants';
import { check, Errno, fileError, nodeError } from '../core/errors.ts';
import { O_CLOEXEC, pathFrom, readAll, realPath, status, writeAll } from '../core/io.ts';
import { bytesOf, toBuffer, toBytes } from '../web/encoding.ts';
import {
  encodeName,
  type Options,
  type PathLike,
  toFd,
  toFlags,
  toMode,
  toOptions,
  toPath,
  toTimes,
} from './arguments.ts';
import { Stats } from './stats.ts';

const { sys } = native;

const AT_FDCWD = -100;
const AT_SYMLINK_NOFOLLOW = 0x100;

type Position = number | bigint | null | undefined;
type Time = Date | number | string;

function onPath(syscall: string, given: PathLike, ...args: Loose[]): number {
  const path = toPath(given);
  return check(sys[syscall](path, ...args), syscall, path);
}

function onPaths(syscall: string, first: PathLike, second: PathLike): void {
  const [path, dest] = [toPath(first), toPath(second)];
  check(sys[syscall](path, dest), syscall, path, dest);
}

function onFd(syscall: string, fd: number, ...args: Loose[]): number {
  return check(sys[syscall](toFd(fd), ...args), syscall);
}

function statusOf(syscall: string, given: PathLike, options: Options): Stats | undefined {
  const path = toPath(given);
  const result = sys[syscall](path, status);
  if (options?.throwIfNoEntry === false && (result === Errno.ENOENT || result === Errno.ENOTDIR)) return undefined;
  check(result, syscall, path);
  return new Stats(options);
}

function withFile<Result>(
  file: PathLike | number,
  flags: string | number,
  mode: Loose,
  use: (fd: number) => Result,
): Result {
  if (typeof file === 'number') return use(file);
  const fd = open(file, flags, mode);
  try {
    return use(fd);
  } finally {
    sys.close(fd);
  }
}

/** Takes `offset, length, position` one by one, or as an object. */
function transfer(syscall: 'read' | 'write', fd: number, all: Uint8Array, args: Loose[]): number {
  const [start, size, position]: [number?, number?, Position?] =
    args[0] && typeof args[0] === 'object' ? [args[0].offset, args[0].length, args[0].position] : (args as []);
  const offset = start ?? 0;
  const length = size ?? all.length - offset;
  if (!(offset >= 0 && length >= 0 && offset + length <= all.length)) {
    throw nodeError(
      'ERR_OUT_OF_RANGE',
      `The value of "length" is out of range. It must be <= ${all.length - offset}. Received ${length}`,
      RangeError,
    );
  }
  const placed = position != null && position >= 0;
  return check(
    sys[placed ? `p${syscall}` : syscall](toFd(fd), all.subarray(offset), length, Number(position)),
    syscall,
  );
}

function transferEach(syscall: 'read' | 'write', fd: number, buffers: ArrayBufferView[], position?: Position): number {
  let total = 0;
  for (const buffer of buffers) {
    const count = transfer(syscall, fd, bytesOf(buffer, 'buffers'), [
      0,
      null,
      position == null ? null : Number(position) + total,
    ]);
    total += count;
    if (count < buffer.byteLength) break;
  }
  return total;
}

export function open(path: PathLike, flags?: string | number | null, mode?: number | string): number {
  return onPath('open', path, toFlags(flags ?? 'r') | O_CLOEXEC, toMode(mode, 0o666));
}

export const close = (fd: number): void => void onFd('close', fd);
export const fsync = (fd: number): void => void onFd('fsync', fd);
export const fdatasync = fsync;
export const ftruncate = (fd: number, size: number = 0): void => void onFd('ftruncate', fd, size);
export const fchmod = (fd: number, mode: number | string): void => void onFd('fchmod', fd, toMode(mode));
export const fchown = (fd: number, uid: number, gid: number): void => void onFd('fchown', fd, uid, gid);
export const access = (path: PathLike, mode: number = 0): void => void onPath('access', path, mode);
export const chmod = (path: PathLike, mode: number | string): void => void onPath('chmod', path, toMode(mode));
export const chown = (path: PathLike, uid: number, gid: number): void => void onPath('chown', path, uid, gid);
export const lchown = (path: PathLike, uid: number, gid: number): void => void onPath('lchown', path, uid, gid);
export const unlink = (path: PathLike): void => void onPath('unlink', path);
export const rename = (from: PathLike, to: PathLike): void => onPaths('rename', from, to);
export const link = (from: PathLike, to: PathLike): void => onPaths('link', from, to);
export const symlink = (target: PathLike, path: PathLike): void => onPaths('symlink', target, path);
export const stat = (path: PathLike, options?: Options): Stats | undefined => statusOf('stat', path, options);
export const lstat = (path: PathLike, options?: Options): Stats | undefined => statusOf('lstat', path, options);
export const realpath = (path: PathLike, options?: Options): string =>
  encodeName(realPath(toPath(path) || '.'), options);
export const truncate = (path: PathLike, size?: number): void =>
  withFile(path, 'r+', null, (fd: number): void => ftruncate(fd, size));
export const readv = (fd: number, buffers: ArrayBufferView[], position?: Position): number =>
  transferEach('read', fd, buffers, position);
export const writev = (fd: number, buffers: ArrayBufferView[], position?: Position): number =>
  transferEach('write', fd, buffers, position);
export const read = (fd: number, buffer: ArrayBufferView, ...args: unknown[]): number =>
  transfer('read', fd, bytesOf(buffer, 'buffer'), args);

export function write(fd: number, data: string | ArrayBufferView, ...args: Loose[]): number {
  if (typeof data === 'string') return transfer('write', fd, toBytes(data, args[1]), [0, null, args[0]]);
  return transfer('write', fd, bytesOf(data, 'buffer'), args);
}

export function fstat(fd: number, options?: Options): Stats {
  onFd('fstat', fd, status);
  return new Stats(options);
}

export function statfs(path: PathLike): object {
  const fields = new BigUint64Array(16);
  onPath('statfs', path, fields);
  const [type, bsize] = new Uint32Array(fields.buffer);
  const [blocks, bfree, bavail, files, ffree] = [...fields.subarray(1)].map(Number);
  return { type, bsize, blocks, bfree, bavail, files, ffree };
}

export function utimes(path: PathLike, accessed: Time, modified: Time): void {
  check(sys.utimensat(AT_FDCWD, toPath(path), toTimes(accessed, modified), 0), 'utime', toPath(path));
}

export function lutimes(path: PathLike, accessed: Time, modified: Time): void {
  check(
    sys.utimensat(AT_FDCWD, toPath(path), toTimes(accessed, modified), AT_SYMLINK_NOFOLLOW),
    'lutime',
    toPath(path),
  );
}

export function futimes(fd: number, accessed: Time, modified: Time): void {
  check(sys.utimensat(toFd(fd), null, toTimes(accessed, modified), 0), 'futime');
}

export function readlink(given: PathLike, options?: Options): string {
  const path = toPath(given);
  return encodeName(
    pathFrom((buffer: Uint8Array): number => sys.readlink(path, buffer, buffer.length), 'readlink', path),
    options,
  );
}

export function readFile(file: PathLike | number, options?: Options): Buffer | string {
  const { encoding, flag } = toOptions(options);
  const bytes = withFile(file, flag, null, readAll);
  if (encoding === 'utf8' || encoding === 'utf-8') return native.decodeUtf8(bytes);
  return encoding ? toBuffer(bytes).toString(encoding) : toBuffer(bytes);
}

export function writeFile(file: PathLike | number, data: unknown, options?: Options): void {
  const { encoding, flag = 'w', mode } = toOptions(options);
  const bytes = toBytes(data, encoding);
  withFile(file, flag, mode, (fd: number): number => check(writeAll(fd, bytes), 'write'));
}

export function appendFile(file: PathLike | number, data: unknown, options?: Options): void {
  writeFile(file, data, { flag: 'a', ...toOptions(options) });
}

export function copyFile(from: PathLike, to: PathLike, how: number = 0): void {
  const [path, dest] = [toPath(from, 'src'), toPath(to, 'dest')];
  try {
    const bytes = withFile(path, 'r', null, readAll);
    const { mode } = stat(path) as Stats;
    writeFile(dest, bytes, { flag: how & COPYFILE_EXCL ? 'wx' : 'w', mode });
    chmod(dest, mode & 0o7777);
  } catch (error) {
    throw fileError((error as Loose).errno, 'copyfile', path, dest);
  }
}

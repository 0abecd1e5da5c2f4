// The synchronous form of each call on a folder or a tree.

import { dirname, join, resolve } from 'node:path';
import { O_DIRECTORY } from 'unenv/node/internal/fs/constants';
import { check, Errno, nodeError } from '../core/errors.ts';
import { O_CLOEXEC, S_IFDIR, typeAt } from '../core/io.ts';
import { encodeName, type Options, type PathLike, toMode, toPath } from './arguments.ts';
import { chmod, copyFile, lstat, readlink, stat, symlink, unlink, utimes } from './files.ts';
import { Dirent, type Stats } from './stats.ts';

const { sys } = native;

const NAME_LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';
const records = new Uint8Array(32768);

function entriesOf(path: string, syscall: string = 'scandir'): Dirent[] {
  const fd = check(sys.open(path, O_DIRECTORY | O_CLOEXEC, 0), syscall, path);
  const entries: Dirent[] = [];
  try {
    for (let size = 1; size > 0; ) {
      size = check(sys.getdents(fd, records, records.length), syscall, path);
      // Each is a `struct dirent`: its length at 16, its type at 18 and its name at 19.
      for (let at = 0; at < size; at += records[at + 16] | (records[at + 17] << 8)) {
        const name = native.decodeUtf8(records.subarray(at + 19, records.indexOf(0, at + 19)));
        if (name === '.' || name === '..') continue;
        entries.push(new Dirent(name, records[at + 18] || (lstat(join(path, name)) as Stats).mode >> 12, path));
      }
    }
  } finally {
    sys.close(fd);
  }
  return entries.sort((one: Dirent, other: Dirent): number => (one.name < other.name ? -1 : 1));
}

export function readdir(given: PathLike, options?: Options): Loose[] {
  const path = toPath(given);
  const entries = entriesOf(path);
  const names = entries.map(({ name }: Dirent): string => name);
  for (let at = 0; options?.recursive && at < entries.length; at++) {
    if (!entries[at].isDirectory()) continue;
    for (const entry of entriesOf(join(path, names[at]))) {
      entries.push(entry);
      names.push(join(names[at], entry.name));
    }
  }
  return options?.withFileTypes ? entries : names.map((name: string): unknown => encodeName(name, options));
}

export function opendir(given: PathLike, options?: Options): object {
  const path = toPath(given);
  const entries = options?.recursive
    ? readdir(path, { recursive: true, withFileTypes: true })
    : entriesOf(path, 'opendir');
  const rest = entries.values();
  const readSync = (): Dirent | null => rest.next().value ?? null;
  const answer = (value: unknown, callback?: Callback): unknown =>
    callback ? process.nextTick(callback, null, value) : Promise.resolve(value);
  return {
    path,
    readSync,
    read: (callback?: Callback): unknown => answer(readSync(), callback),
    closeSync(): void {},
    close: (callback?: Callback): unknown => answer(undefined, callback),
    async *[Symbol.asyncIterator](): AsyncGenerator<Dirent> {
      yield* rest;
    },
  };
}

/** With `recursive`, gives the first folder that it made. */
export function mkdir(given: PathLike, options?: Options): string | undefined {
  const path = toPath(given);
  const mode = toMode(typeof options === 'object' ? options?.mode : options, 0o777);
  let result = sys.mkdir(path, mode);
  if (!options?.recursive) return void check(result, 'mkdir', path);
  let first: string | undefined;
  if (result === Errno.ENOENT && path !== '' && dirname(path) !== path) {
    first = mkdir(dirname(path), options);
    result = sys.mkdir(path, mode);
  }
  if (result < 0 && typeAt(path) === S_IFDIR) return first;
  check(result, 'mkdir', path);
  return first ?? path;
}

export function mkdtemp(prefix: PathLike, options?: Options): string {
  for (const random = new Uint8Array(6); ; ) {
    sys.getrandom(random, random.length, 0);
    const path =
      toPath(prefix, 'prefix') +
      Array.from(random, (byte: number): string => NAME_LETTERS[byte % NAME_LETTERS.length]).join('');
    const result = sys.mkdir(path, 0o700);
    if (result === Errno.EEXIST) continue;
    check(result, 'mkdtemp', `${prefix}XXXXXX`);
    return encodeName(path, options);
  }
}

export function rmdir(given: PathLike, options?: Options): void {
  const path = toPath(given);
  for (const entry of options?.recursive ? entriesOf(path) : []) {
    if (entry.isDirectory()) rmdir(`${path}/${entry.name}`, options);
    else unlink(`${path}/${entry.name}`);
  }
  check(sys.rmdir(path), 'rmdir', path);
}

export function rm(path: PathLike, options?: Options): void {
  const found = lstat(path, { throwIfNoEntry: !options?.force });
  if (!found) return;
  if (!found.isDirectory()) unlink(path);
  else if (options?.recursive) rmdir(path, options);
  else throw nodeError('ERR_FS_EISDIR', `Path is a directory: rm returned EISDIR (is a directory) ${toPath(path)}`);
}

export function cp(source: PathLike, target: PathLike, options: Options = {}): void {
  const [from, to] = [toPath(source, 'src'), toPath(target, 'dest')];
  const wanted = options.filter ? options.filter(from, to) : true;
  if (wanted instanceof Promise)
    throw nodeError('ERR_INVALID_RETURN_VALUE', "fs.cp needs a synchronous filter in hermitsh's node", TypeError);
  if (!wanted) return;
  const found: Loose = (options.dereference ? stat : lstat)(from);
  if (`${resolve(to)}/`.startsWith(`${resolve(from)}/`))
    throw nodeError('ERR_FS_CP_EINVAL', `Cannot copy ${from} to itself or into itself: ${to}`);
  if (found.isDirectory()) {
    if (!options.recursive)
      throw nodeError(
        'ERR_FS_EISDIR',
        `Path is a directory: cp returned EISDIR (${from} is a directory (not copied)) ${from}`,
      );
    const made = mkdir(to, { recursive: true });
    for (const { name } of entriesOf(from)) cp(join(from, name), join(to, name), options);
    if (made) chmod(to, found.mode & 0o7777);
    return;
  }
  if (lstat(to, { throwIfNoEntry: false })) {
    if (options.force === false && options.errorOnExist)
      throw nodeError('ERR_FS_CP_EEXIST', `Target already exists: cp returned EEXIST (${to} already exists) ${to}`);
    if (options.force === false) return;
    unlink(to);
  }
  mkdir(dirname(to), { recursive: true });
  if (found.isSymbolicLink())
    symlink(options.verbatimSymlinks ? readlink(from) : resolve(dirname(from), readlink(from)), to);
  else copyFile(from, to);
  if (options.preserveTimestamps && found.isFile()) utimes(to, found.atime, found.mtime);
}

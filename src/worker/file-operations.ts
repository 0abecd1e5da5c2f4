import type { ByteString } from '../base/bytes.ts';
import {
  AT_EMPTY_PATH,
  AT_FDCWD,
  AT_REMOVEDIR,
  AT_SYMLINK_NOFOLLOW,
  O_CREAT,
  O_DIRECTORY,
  O_EXCL,
  O_RDONLY,
  O_TRUNC,
  O_WRONLY,
} from '../base/constants.ts';
import {
  EEXIST,
  EFBIG,
  EINVAL,
  EISDIR,
  ENOENT,
  ENOSPC,
  ENOTDIR,
  ENOTEMPTY,
  type Errno,
  isErrno,
} from '../base/errno.ts';
import { concatInSteps } from '../base/slices.ts';
import { PERMISSION_BITS, R_OK, S_IFDIR, S_IFLNK, S_IFMT, S_IFREG, type Stat, type Timestamp } from '../fs/inode.ts';
import { existing, type Location, pathOf } from '../fs/locate.ts';
import { FIRST_USER_INO } from '../fs/volume.ts';
import { calls } from '../kernel/calls/index.ts';
import { locateAt } from '../kernel/calls/paths.ts';
import type { DirectoryEntry } from '../kernel/files/volume-file.ts';
import type { Process } from '../kernel/process/process.ts';
import { retry } from '../kernel/process/routines.ts';
import type { Routine } from '../kernel/process/task.ts';

const READ_STEP = 64 * 1024;
const ENTRY_BYTES = 32;
const MAX_READ_BYTES = 2 ** 31 - 1;

/** Which system call failed, on what, as Node reports it. */
export class FileFailure {
  constructor(
    readonly errno: Errno,
    readonly syscall: string,
    readonly path: ByteString,
  ) {}
}

export interface Listed {
  /** Relative to the folder that was asked for. */
  readonly path: ByteString;
  readonly type: number;
}

/** Only a regular file has content, and an empty folder has null. */
export type Member = [
  path: ByteString,
  content: Uint8Array | null | undefined,
  mode: number,
  uid: number,
  gid: number,
  target: ByteString,
];

type IfExists = 'replace' | 'keep' | 'fail';

const isDirectory = ({ mode }: Stat): boolean => (mode & S_IFMT) === S_IFDIR;
const join = (folder: ByteString, name: ByteString): ByteString =>
  folder === '' || folder.endsWith('/') ? folder + name : `${folder}/${name}`;

/** The operations of `sandbox.fs`, made of the system calls that a program would make. They throw FileFailure. */
export class FileOperations {
  constructor(readonly agent: Process) {}

  *readFile(path: ByteString): Routine<Uint8Array> {
    const fd = yield* this.#open(path, O_RDONLY);
    const { size, mode } = yield* this.#must('fstat', path, () => calls.fstatat(this.agent, fd, '', AT_EMPTY_PATH));
    const limit =
      (mode & S_IFMT) === S_IFREG ? MAX_READ_BYTES : Math.min(MAX_READ_BYTES, this.agent.kernel.limits.memoryBytes);
    const parts: Uint8Array[] = [];
    for (let total = 0, room = size || READ_STEP; ; room = READ_STEP) {
      if (Math.max(total, size) > limit) throw new FileFailure(EFBIG, 'read', path);
      const part = new Uint8Array(room);
      const count = yield* this.#must('read', path, () => calls.read(this.agent, fd, part, 0, room));
      if (count > 0) parts.push(count === room ? part : part.slice(0, count));
      total += count;
      if (count === 0 || total === size) break;
    }
    calls.close(this.agent, fd);
    return parts.length > 1 ? yield* concatInSteps(parts) : (parts[0] ?? new Uint8Array());
  }

  *read(path: ByteString, position: number, length: number): Routine<Uint8Array> {
    const fd = yield* this.#open(path, O_RDONLY);
    const { size } = yield* this.#must('fstat', path, () => calls.fstatat(this.agent, fd, '', AT_EMPTY_PATH));
    // Files in /proc have contents, but no size.
    const bytes = new Uint8Array(Math.max(0, Math.min(length, (size || Infinity) - position, MAX_READ_BYTES)));
    let done = 0;
    for (let count = -1; count !== 0; done += count)
      count = yield* this.#must('read', path, () =>
        calls.pread(this.agent, fd, bytes, done, bytes.length - done, position + done),
      );
    calls.close(this.agent, fd);
    return done < bytes.length ? bytes.slice(0, done) : bytes;
  }

  *writeFile(path: ByteString, bytes: Uint8Array, flags: number, mode: number): Routine {
    const { agent } = this;
    // Refused before the old contents are cut away.
    const old = flags & O_TRUNC ? yield* this.#statIfAny(path, 0) : undefined;
    const isFile = !old || (old.mode & S_IFMT) === S_IFREG;
    if (isFile && !agent.volume.hasRoomFor(0, bytes.length - (old?.size ?? 0)))
      throw new FileFailure(ENOSPC, 'write', path);
    const fd = yield* this.#open(path, flags, mode);
    for (let done = 0; done < bytes.length; ) {
      done += yield* this.#must('write', path, () => calls.write(agent, fd, bytes, done, bytes.length - done));
    }
    calls.close(agent, fd);
  }

  *stat(path: ByteString, follow: boolean): Routine<Stat> {
    return yield* this.#must(follow ? 'stat' : 'lstat', path, () =>
      calls.fstatat(this.agent, AT_FDCWD, path, follow ? 0 : AT_SYMLINK_NOFOLLOW),
    );
  }

  *access(path: ByteString, mode: number): Routine {
    yield* this.#must('access', path, () => calls.faccessat(this.agent, AT_FDCWD, path, mode, 0));
  }

  /** With `recursive`, returns the first folder that it made. */
  *mkdir(path: ByteString, mode: number, recursive: boolean, isParent = false): Routine<ByteString | undefined> {
    const make = (): Errno | 0 => calls.mkdirat(this.agent, AT_FDCWD, path, mode);
    const errno = yield* retry(this.agent, make);
    if (errno === 0) return recursive ? path : undefined;
    if (recursive && errno === EEXIST) {
      const found = isParent ? yield* this.#statIfAny(path, 0) : yield* this.stat(path, true);
      if (found && isDirectory(found)) return undefined;
      if (isParent) throw new FileFailure(ENOTDIR, 'mkdir', path);
    }
    const parent = path.replace(/\/*[^/]+\/*$/, '');
    if (!recursive || errno !== ENOENT || parent === '') throw new FileFailure(errno, 'mkdir', path);
    const first = yield* this.mkdir(parent, mode, true, true);
    const second = yield* retry(this.agent, make);
    if (second !== 0 && second !== EEXIST) throw new FileFailure(second, 'mkdir', path);
    return first ?? path;
  }

  *mkdtemp(prefix: ByteString): Routine<ByteString> {
    const suffix = Array.from(calls.random(this.agent, 6), (byte) => (byte % 36).toString(36)).join('');
    yield* this.mkdir(prefix + suffix, 0o700, false);
    return prefix + suffix;
  }

  *readdir(path: ByteString, recursive: boolean): Routine<Listed[]> {
    const listed: Listed[] = [];
    const folders = [''];
    for (const folder of folders) {
      const at = folder ? join(path, folder) : path;
      const fd = yield* this.#must('scandir', at, () =>
        calls.openat(this.agent, AT_FDCWD, at, O_RDONLY | O_DIRECTORY, 0),
      );
      const list = (): DirectoryEntry[] | Errno => calls.getdents(this.agent, fd, READ_STEP, ENTRY_BYTES);
      for (;;) {
        const entries = yield* this.#must('scandir', at, list);
        if (entries.length === 0) break;
        for (const { name, type } of entries) {
          if (name === '.' || name === '..') continue;
          listed.push({ path: join(folder, name), type });
          if (recursive && type === S_IFDIR) folders.push(join(folder, name));
        }
      }
      calls.close(this.agent, fd);
    }
    return listed;
  }

  *unlink(path: ByteString, asDirectory: boolean): Routine {
    yield* this.#must(asDirectory ? 'rmdir' : 'unlink', path, () =>
      calls.unlinkat(this.agent, AT_FDCWD, path, asDirectory ? AT_REMOVEDIR : 0),
    );
  }

  *rm(path: ByteString, recursive: boolean, force: boolean): Routine {
    const stat = yield* retry(this.agent, () => calls.fstatat(this.agent, AT_FDCWD, path, AT_SYMLINK_NOFOLLOW));
    if (stat === ENOENT && force) return;
    if (isErrno(stat)) throw new FileFailure(stat, 'lstat', path);
    if (!isDirectory(stat)) return yield* this.unlink(path, false);
    if (!recursive) throw new FileFailure(EISDIR, 'rm', path);
    // A folder that could not go anyway, such as ".", keeps its members.
    const errno = yield* retry(this.agent, () => calls.unlinkat(this.agent, AT_FDCWD, path, AT_REMOVEDIR));
    if (errno === 0) return;
    if (errno !== ENOTEMPTY) throw new FileFailure(errno, 'rmdir', path);
    for (const member of (yield* this.readdir(path, true)).reverse())
      yield* this.unlink(join(path, member.path), member.type === S_IFDIR);
    yield* this.unlink(path, true);
  }

  *rename(from: ByteString, to: ByteString): Routine {
    yield* this.#must('rename', from, () => calls.renameat(this.agent, AT_FDCWD, from, AT_FDCWD, to, 0));
  }

  *link(from: ByteString, to: ByteString): Routine {
    yield* this.#must('link', from, () => calls.linkat(this.agent, AT_FDCWD, from, AT_FDCWD, to, 0));
  }

  *symlink(target: ByteString, path: ByteString): Routine {
    yield* this.#must('symlink', target, () => calls.symlinkat(this.agent, target, AT_FDCWD, path));
  }

  *readlink(path: ByteString): Routine<ByteString> {
    return yield* this.#must('readlink', path, () => calls.readlinkat(this.agent, AT_FDCWD, path));
  }

  *realpath(path: ByteString): Routine<ByteString> {
    const { directory, name, inode } = yield* this.#must('realpath', path, (): Location | Errno => {
      const location = locateAt(this.agent, AT_FDCWD, path, 'always');
      const found = existing(location);
      return isErrno(found) ? found : location;
    });
    const folder = pathOf(this.agent.volume, inode?.isDirectory ? inode : directory) ?? '/';
    return inode?.isDirectory ? folder : join(folder, name);
  }

  *chmod(path: ByteString, mode: number): Routine {
    yield* this.#must('chmod', path, () => calls.fchmodat(this.agent, AT_FDCWD, path, mode, 0));
  }

  *utimes(path: ByteString, atime: Timestamp, mtime: Timestamp, follow: boolean): Routine {
    yield* this.#must('utime', path, () =>
      calls.utimensat(this.agent, AT_FDCWD, path, atime, mtime, follow ? 0 : AT_SYMLINK_NOFOLLOW),
    );
  }

  *truncate(path: ByteString, size: number): Routine {
    const fd = yield* this.#open(path, O_WRONLY);
    yield* this.#must('ftruncate', path, () => calls.ftruncate(this.agent, fd, size));
  }

  *copyFile(from: ByteString, to: ByteString, exclusive: boolean): Routine {
    const mode = (yield* this.stat(from, true)).mode & PERMISSION_BITS;
    yield* this.writeFile(
      to,
      yield* this.readFile(from),
      O_WRONLY | O_CREAT | O_TRUNC | (exclusive ? O_EXCL : 0),
      mode,
    );
    yield* this.chmod(to, mode);
  }

  *cp(from: ByteString, to: ByteString, recursive: boolean, ifExists: IfExists): Routine {
    const stat = yield* this.stat(from, false);
    if (isDirectory(stat) && !recursive) throw new FileFailure(EISDIR, 'cp', from);
    const members = isDirectory(stat) ? yield* this.readdir(from, true) : [];
    const parent = to.replace(/[^/]+\/*$/, '');
    if (parent) yield* this.mkdir(parent, 0o777, true);
    const newFolders: [ByteString, number][] = [];
    for (const { path } of [{ path: '' }, ...members]) {
      const [source, destination] = path ? [join(from, path), join(to, path)] : [from, to];
      const found = yield* this.stat(source, false);
      if (!isDirectory(found)) yield* this.#copyOver(source, found, destination, ifExists);
      else if (yield* this.mkdir(destination, 0o777, true)) newFolders.push([destination, found.mode]);
    }
    for (const [folder, mode] of newFolders.reverse()) yield* this.chmod(folder, mode & PERMISSION_BITS);
  }

  /** What is there is replaced, and not written through: it may be a link, or read-only. */
  *#copyOver(from: ByteString, { mode, dev, ino, size }: Stat, to: ByteString, ifExists: IfExists): Routine {
    const isLink = (mode & S_IFMT) === S_IFLNK;
    const old = yield* this.#statIfAny(to, AT_SYMLINK_NOFOLLOW);
    if ((!isLink && (mode & S_IFMT) !== S_IFREG) || (old?.dev === dev && old.ino === ino))
      throw new FileFailure(EINVAL, 'cp', from);
    if (old && ifExists === 'keep') return;
    // A link does not replace a file, which may be the one that it leads to.
    if (old && (ifExists === 'fail' || (isLink && (old.mode & S_IFMT) !== S_IFLNK)))
      throw new FileFailure(EEXIST, 'cp', from);
    if (old && !isLink) {
      yield* this.access(from, R_OK);
      if (!this.agent.volume.hasRoomFor(0, size - old.size)) throw new FileFailure(ENOSPC, 'cp', from);
    }
    if (old) yield* this.unlink(to, false);
    if (isLink) yield* this.symlink(yield* this.readlink(from), to);
    else yield* this.copyFile(from, to, false);
  }

  /** What is at or below a path, by absolute path. At the root it leaves out the system's own. */
  *contents(path: ByteString): Routine<Member[]> {
    const found: Member[] = [];
    const top = yield* this.realpath(path);
    const paths = [top];
    for (const at of paths) {
      const inode = yield* this.#must('lstat', at, () => existing(locateAt(this.agent, AT_FDCWD, at, 'never')));
      const { mode, uid, gid, target, type } = inode;
      const isSystem = top === '/' && inode.ino < FIRST_USER_INO;
      if (inode.virtual || (isSystem && (inode.source || !inode.allows(this.agent.credentials, R_OK)))) continue;
      const members = type === S_IFDIR ? yield* this.readdir(at, false) : undefined;
      for (const member of members ?? []) paths.push(join(at, member.path));
      if (isSystem) continue;
      const content = type === S_IFREG ? yield* this.readFile(at) : members?.length === 0 ? null : undefined;
      found.push([at, content, mode, uid, gid, target]);
    }
    return found;
  }

  *#open(path: ByteString, flags: number, mode = 0): Routine<number> {
    return yield* this.#must('open', path, () => calls.openat(this.agent, AT_FDCWD, path, flags, mode));
  }

  *#statIfAny(path: ByteString, flags: number): Routine<Stat | undefined> {
    const stat = yield* retry(this.agent, () => calls.fstatat(this.agent, AT_FDCWD, path, flags));
    return isErrno(stat) ? undefined : stat;
  }

  *#must<T>(syscall: string, path: ByteString, call: () => T | Errno): Routine<T> {
    const result = yield* retry(this.agent, call);
    if (isErrno(result) && isErrno(result)) throw new FileFailure(result, syscall, path);
    return result as T;
  }
}

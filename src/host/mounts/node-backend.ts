import { type ByteString, byteStringToText, fromByteString, textToByteString } from '../../base/bytes.ts';
import { S_IFDIR, S_IFLNK, S_IFMT, S_IFREG, S_ISGID, S_ISVTX, type Timestamp, timestampAt } from '../../fs/inode.ts';
import { folded, type HostEntry, isWithin } from '../../fs/mounted.ts';
import type { Access } from '../../kernel/mounts/messages.ts';
import { type Backend, codeOf, Diverted, failure, type HostFile, type HostFolder } from './backend.ts';
import { type HostPath, NodeCalls, type NodeFile, type Stats } from './node-calls.ts';

const FLAGS: Readonly<Record<Access, string>> = { read: 'r', write: 'r+', append: 'a+' };
const WRITE_ONLY_FLAGS: Readonly<Partial<Record<Access, string | number>>> = { write: 1, append: 'a' };

interface Turn {
  readonly root: ByteString;
  readonly done: Promise<unknown>;
}

/** For each filesystem, the work that is under way or waiting. */
const turns = new WeakMap<object, Set<Turn>>();

/** Names that are not UTF-8 go as bytes. */
function hostPath(path: ByteString): HostPath {
  const text = byteStringToText(path);
  return text === path || textToByteString(text) === path ? text : fromByteString(path);
}

/** Node takes a negative number for now, but not its text. It cuts times to microseconds, so this aims at the middle of one. */
const seconds = ({ sec, nsec }: Timestamp): string =>
  String(nsec < 1000 ? sec : sec + (Math.floor(nsec / 1000) + (sec < 0 ? -0.4 : 0.4)) / 1e6);

/** `node:fs`, `node:fs/promises`, memfs and whatever else has their methods. */
export class NodeBackend implements Backend {
  static async open(fs: object, root: string): Promise<NodeBackend> {
    const calls = new NodeCalls(fs);
    const real = await calls.call('realpath', root, 'latin1');
    const stats = await calls.call('lstat', hostPath(real));
    if ((stats.mode & S_IFMT) !== S_IFDIR) throw failure('ENOTDIR', `${root} is not a folder`);
    return new NodeBackend(calls, real, stats);
  }

  readonly onWindows: boolean;
  /** With no slash at its end. */
  readonly #root: ByteString;
  readonly #turns: Set<Turn>;

  private constructor(
    readonly calls: NodeCalls,
    root: ByteString,
    readonly rootStats: Stats,
  ) {
    this.onWindows = !root.startsWith('/');
    this.#root = this.#withSlashes(root);
    this.#turns = turns.get(calls.promises) ?? new Set();
    turns.set(calls.promises, this.#turns);
  }

  exclusively<T>(work: () => Promise<T>): Promise<T> {
    const root = this.#root;
    const earlier = [...this.#turns].filter((turn) => isWithin(root, turn.root) || isWithin(turn.root, root));
    const result = earlier.length > 0 ? Promise.all(earlier.map(({ done }) => done)).then(work) : work();
    const leave = (): unknown => this.#turns.delete(turn);
    const turn = { root, done: result.then(leave, leave) };
    this.#turns.add(turn);
    return result;
  }

  async enter(path: ByteString): Promise<HostFolder> {
    const whole = path === '' ? this.#root : `${this.#root}/${path}`;
    const real = this.#withSlashes(await this.calls.call('realpath', hostPath(`${whole}/`), 'latin1'));
    // Some disks store a name in another form than it was made in.
    if (real !== whole && !(isWithin(real, this.#root) && folded(real) === folded(whole)))
      throw new Diverted('a link has taken the place of its folder');
    return new NodeFolder(this, `${whole}/`);
  }

  /** Set-user-ID, and set-group-ID but for a folder's, are not shown. */
  entryOf(name: ByteString, stats: Stats, target: ByteString = ''): HostEntry {
    const type = stats.mode & S_IFMT;
    const kept = type === S_IFDIR ? S_ISGID | S_ISVTX | 0o777 : 0o777;
    const always = type === S_IFLNK ? 0o777 : this.onWindows && type === S_IFDIR ? 0o111 : 0;
    return {
      name,
      mode: type | (stats.mode & kept) | always,
      size: type === S_IFLNK ? target.length : stats.size,
      mtime: timestampAt(stats.mtimeMs),
      ctime: timestampAt(stats.ctimeMs),
      target,
      id: stats.ino ? `${stats.dev} ${stats.ino}` : '',
    };
  }

  #withSlashes(path: ByteString): ByteString {
    return (this.onWindows ? path.replaceAll('\\', '/') : path).replace(/\/$/, '');
  }
}

class NodeFolder implements HostFolder {
  readonly calls: NodeCalls;

  constructor(
    readonly backend: NodeBackend,
    readonly path: ByteString,
  ) {
    this.calls = backend.calls;
  }

  async stat(name: ByteString): Promise<HostEntry | undefined> {
    const path = this.#at(name);
    const stats = await this.calls.lstatIfAny(path);
    const isLink = stats && (stats.mode & S_IFMT) === S_IFLNK;
    return stats && this.backend.entryOf(name, stats, isLink ? await this.calls.call('readlink', path, 'latin1') : '');
  }

  names(isLarge: boolean): Promise<ByteString[]> {
    return this.calls[isLarge ? 'callAside' : 'call']('readdir', hostPath(this.path), 'latin1');
  }

  async open(name: ByteString, access: Access): Promise<HostFile> {
    const stats = await this.#expect(name, S_IFREG);
    const path = this.#at(name);
    const file = await this.calls.open(path, FLAGS[access]).catch((error) => {
      const flags = codeOf(error) === 'EACCES' && WRITE_ONLY_FLAGS[access];
      return flags ? this.calls.open(path, flags) : Promise.reject(error);
    });
    return new OpenNodeFile(this.backend, file, name, this.backend.entryOf(name, stats).id || path);
  }

  async readIfSized(name: ByteString, target: Uint8Array): Promise<boolean> {
    const quick = this.calls.readWithoutFollowing(this.#at(name), target);
    if (quick !== undefined) return quick === target.length - 1;
    if ((await this.#expect(name, S_IFREG)).size !== target.length - 1) return false;
    const bytes = await this.calls.call('readFile', this.#at(name));
    if (bytes.length < target.length) target.set(bytes);
    return bytes.length === target.length - 1;
  }

  async create(name: ByteString, access: Access, permissions: number): Promise<HostFile> {
    const path = this.#at(name);
    const file = await this.calls.open(path, access === 'append' ? 'ax+' : 'wx+', permissions);
    const stats = await file.stat().catch(async (error) => {
      await file.close();
      throw error;
    });
    return new OpenNodeFile(this.backend, file, name, this.backend.entryOf(name, stats).id || path);
  }

  mkdir(name: ByteString, permissions: number): Promise<void> {
    return this.calls.call('mkdir', this.#at(name), permissions);
  }

  symlink(name: ByteString, target: ByteString): Promise<void> {
    return this.calls.call('symlink', hostPath(target), this.#at(name));
  }

  remove(name: ByteString, isFolder: boolean): Promise<void> {
    return this.calls.call(isFolder ? 'rmdir' : 'unlink', this.#at(name));
  }

  rename(name: ByteString, to: HostFolder, toName: ByteString): Promise<void> {
    return this.calls.call('rename', this.#at(name), (to as NodeFolder).#at(toName));
  }

  async chmod(name: ByteString, permissions: number): Promise<void> {
    await this.#expect(name, S_IFREG, S_IFDIR);
    await this.calls.call('chmod', this.#at(name), permissions);
  }

  async setTimes(name: ByteString, atime: Timestamp, mtime: Timestamp, isLink: boolean): Promise<void> {
    if (!isLink) await this.#expect(name, S_IFREG, S_IFDIR);
    else if (!this.calls.promises.lutimes) return;
    await this.calls.call(isLink ? 'lutimes' : 'utimes', this.#at(name), seconds(atime), seconds(mtime));
  }

  #at(name: ByteString): HostPath {
    if (this.backend.onWindows && /[\\:]|.[. ]$/.test(name))
      throw failure('EINVAL', 'Windows gives that name another meaning');
    return hostPath(this.path + name);
  }

  async #expect(name: ByteString, ...types: number[]): Promise<Stats> {
    const stats = await this.calls.call('lstat', this.#at(name));
    if (!types.includes(stats.mode & S_IFMT)) throw failure('ENOENT', 'another kind of file has taken its place');
    return stats;
  }
}

class OpenNodeFile implements HostFile {
  constructor(
    readonly backend: NodeBackend,
    readonly file: NodeFile,
    readonly name: ByteString,
    readonly identity: unknown,
  ) {}

  async stat(): Promise<HostEntry> {
    return this.backend.entryOf(this.name, await this.file.stat());
  }

  async read(offset: number, target: Uint8Array): Promise<number> {
    let done = 0;
    for (let count = 1; count > 0 && done < target.length; done += count)
      count = (await this.file.read(target, done, target.length - done, offset + done)).bytesRead;
    return done;
  }

  async write(offset: number | undefined, bytes: Uint8Array): Promise<void> {
    // Linux appends whatever the position is, but memfs goes by it.
    const start = offset ?? (this.backend.calls.isThisMachine ? undefined : (await this.file.stat()).size);
    for (let done = 0; done < bytes.length; )
      done += (await this.file.write(bytes, done, bytes.length - done, start === undefined ? null : start + done))
        .bytesWritten;
  }

  truncate(size: number): Promise<void> {
    return this.file.truncate(size);
  }

  async setMtime(mtime: Timestamp): Promise<void> {
    await this.file.utimes?.(seconds(mtime), seconds(mtime));
  }

  async sync(): Promise<void> {
    await this.file.sync?.();
  }

  close(): Promise<void> {
    return this.file.close();
  }
}

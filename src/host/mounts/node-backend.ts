import { type ByteString, byteStringToText, fromByteString, textToByteString } from '../../base/bytes.ts';
import { CallQueue } from '../../base/call-queue.ts';
import { S_IFDIR, S_IFLNK, S_IFMT, S_IFREG } from '../../fs/inode.ts';
import type { Block } from '../../kernel/mounts/messages.ts';
import {
  type Backend,
  type Contents,
  codeOf,
  failure,
  type HostEntry,
  type HostFolder,
  temporaryName,
} from './backend.ts';

type HostPath = string | Uint8Array;
type Stats = Readonly<Record<'mode' | 'size' | 'mtimeMs' | 'ctimeMs', number>>;

interface FileHandle {
  read(into: Uint8Array, at: number, count: number, position: number): Promise<{ bytesRead: number }>;
  write(from: Uint8Array, at: number, count: number, position: number): Promise<{ bytesWritten: number }>;
  truncate(size: number): Promise<void>;
  close(): Promise<void>;
}

/** What is used of `node:fs/promises`. */
interface NodeCalls {
  lstat(path: HostPath): Stats;
  realpath(path: HostPath, encoding: 'latin1'): ByteString;
  readdir(path: HostPath, encoding: 'latin1'): ByteString[];
  readlink(path: HostPath, encoding: 'latin1'): ByteString;
  readFile(path: HostPath): Uint8Array;
  mkdir(path: HostPath): void;
  rmdir(path: HostPath): void;
  unlink(path: HostPath): void;
  rename(from: HostPath, to: HostPath): void;
  symlink(target: HostPath, path: HostPath): void;
  chmod(path: HostPath, mode: number): void;
  utimes(path: HostPath, atime: number, mtime: number): void;
}

type Methods = Record<string, ((...args: unknown[]) => unknown) & { native?: (...args: unknown[]) => unknown }>;

/** What is used of `node:fs` itself. */
interface MachineFs {
  readonly promises: object;
  readonly constants: Readonly<Record<'O_NOFOLLOW' | 'O_NONBLOCK', number>>;
  openSync(path: string, flags: number): number;
  readSync(fd: number, into: Uint8Array, at: number, count: number, position: number): number;
  closeSync(fd: number): void;
}

export const machineFs = (): MachineFs | undefined => globalThis.process?.getBuiltinModule?.('fs');

const queues = new WeakMap<object, CallQueue>();

/** Names that are not UTF-8 go as bytes. */
function hostPath(path: ByteString): HostPath {
  const text = byteStringToText(path);
  return text === path || textToByteString(text) === path ? text : fromByteString(path);
}

/** `node:fs`, `node:fs/promises`, memfs and whatever else has their methods. */
export class NodeBackend implements Backend {
  readonly queue: CallQueue;
  readonly #fs: Methods;
  readonly #promises: Methods;
  readonly #machine: MachineFs | undefined;
  #root: ByteString = '';
  onWindows = false;

  static async open(fs: object, root: string): Promise<NodeBackend> {
    const backend = new NodeBackend(fs);
    const real = await backend.call('realpath', root, 'latin1');
    backend.onWindows = !real.startsWith('/');
    backend.#root = backend.#withSlashes(real);
    if (((await backend.call('lstat', hostPath(real))).mode & S_IFMT) !== S_IFDIR)
      throw failure('ENOTDIR', `${root} is not a folder`);
    return backend;
  }

  private constructor(fs: object) {
    this.#fs = fs as Methods;
    this.#promises = ('promises' in fs ? fs.promises : fs) as Methods;
    const machine = machineFs();
    if ('promises' in fs && fs.promises === machine?.promises && machine?.constants.O_NOFOLLOW) this.#machine = machine;
    this.queue = queues.get(this.#promises) ?? new CallQueue(1);
    queues.set(this.#promises, this.queue);
  }

  /** A synchronous call, where there is one, takes a fraction of the time of a trip through Node's thread pool. */
  async call<Name extends keyof NodeCalls>(
    name: Name,
    ...args: Parameters<NodeCalls[Name]>
  ): Promise<ReturnType<NodeCalls[Name]>> {
    const sync = this.#fs[`${name}Sync`];
    const result = sync ? (sync.native ?? sync).apply(this.#fs, args) : this.#promises[name](...args);
    return result as ReturnType<NodeCalls[Name]>;
  }

  /** Three system calls in place of five, where the system itself can refuse a link. Anything unusual gives nothing. */
  readIfSized(path: HostPath, size: number): Uint8Array | undefined {
    const fs = this.#machine;
    if (!fs) return undefined;
    let fd: number | undefined;
    try {
      fd = fs.openSync(path as string, fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
      const bytes = Buffer.allocUnsafe(size + 1);
      return fs.readSync(fd, bytes, 0, size + 1, 0) === size ? bytes.subarray(0, size) : undefined;
    } catch {
      return undefined;
    } finally {
      if (fd !== undefined) fs.closeSync(fd);
    }
  }

  async withFile<T>(path: HostPath, flags: string, mode: number, use: (file: FileHandle) => Promise<T>): Promise<T> {
    const file = (await this.#promises.open(path, flags, mode)) as FileHandle;
    try {
      return await use(file);
    } finally {
      await file.close();
    }
  }

  async enter(names: readonly ByteString[]): Promise<HostFolder> {
    const path = `${this.#root}${names.map((name) => `${name}/`).join('')}`;
    if (this.#withSlashes(await this.call('realpath', hostPath(path), 'latin1')) !== path)
      throw failure('ENOENT', 'a link has taken the place of its folder');
    return new NodeFolder(this, path);
  }

  /** With one at the end, too. */
  #withSlashes(path: ByteString): ByteString {
    return (this.onWindows ? path.replaceAll('\\', '/') : path).replace(/\/?$/, '/');
  }
}

async function writeContents(file: FileHandle, { keep, pieces, size }: Contents, sizeBefore: number): Promise<void> {
  let end = Math.min(keep, sizeBefore);
  if (keep < sizeBefore) await file.truncate(keep);
  for (const [offset, bytes] of pieces) {
    for (let done = 0; done < bytes.length; )
      done += (await file.write(bytes, done, bytes.length - done, offset + done)).bytesWritten;
    end = Math.max(end, offset + bytes.length);
  }
  if (end !== size) await file.truncate(size);
}

class NodeFolder implements HostFolder {
  constructor(
    readonly fs: NodeBackend,
    readonly path: ByteString,
  ) {}

  async list(): Promise<HostEntry[]> {
    const names = await this.fs.call('readdir', hostPath(this.path), 'latin1');
    const entries = await Promise.all(names.map((name) => this.#describe(name).catch(unlessMissing)));
    return entries.filter((entry) => entry !== undefined);
  }

  async read(name: ByteString, offset: number, length: number, sizeHint: number): Promise<Block> {
    const path = this.#at(name);
    const quick = offset === 0 && sizeHint > 0 && sizeHint < length ? this.fs.readIfSized(path, sizeHint) : undefined;
    if (quick) return { bytes: quick, fileSize: sizeHint };
    const { size } = await this.#expect(name, S_IFREG);
    if (offset === 0 && size <= length) {
      const bytes = await this.fs.call('readFile', path);
      return { bytes: bytes.subarray(0, length), fileSize: bytes.length };
    }
    const bytes = new Uint8Array(Math.max(0, Math.min(length, size - offset)));
    return this.fs.withFile(path, 'r', 0, async (file) => {
      let done = 0;
      for (let count = 1; count > 0 && done < bytes.length; done += count)
        count = (await file.read(bytes, done, bytes.length - done, offset + done)).bytesRead;
      return { bytes: bytes.subarray(0, done), fileSize: size };
    });
  }

  create(name: ByteString, contents: Contents, permissions: number): Promise<void> {
    return this.#put(name, (path) =>
      this.fs.withFile(path, 'wx', permissions | 0o600, (file) => writeContents(file, contents, 0)),
    );
  }

  symlink(name: ByteString, target: ByteString): Promise<void> {
    return this.#put(name, (path) => this.fs.call('symlink', hostPath(target), path));
  }

  async patch(name: ByteString, contents: Contents): Promise<void> {
    const { size } = await this.#expect(name, S_IFREG);
    await this.fs.withFile(this.#at(name), 'r+', 0, (file) => writeContents(file, contents, size));
  }

  async mkdir(name: ByteString): Promise<void> {
    await this.fs.call('mkdir', this.#at(name)).catch(async (error) => {
      if (codeOf(error) !== 'EEXIST') throw error;
      await this.#expect(name, S_IFDIR);
    });
  }

  async remove(name: ByteString, isFolder: boolean): Promise<void> {
    await this.fs.call(isFolder ? 'rmdir' : 'unlink', this.#at(name)).catch(unlessMissing);
  }

  rename(name: ByteString, to: HostFolder, toName: ByteString): Promise<void> {
    return this.fs.call('rename', this.#at(name), (to as NodeFolder).#at(toName));
  }

  async chmod(name: ByteString, permissions: number): Promise<void> {
    await this.#expect(name, S_IFREG, S_IFDIR);
    await this.fs.call('chmod', this.#at(name), permissions);
  }

  async setMtime(name: ByteString, milliseconds: number): Promise<void> {
    await this.#expect(name, S_IFREG, S_IFDIR);
    await this.fs.call('utimes', this.#at(name), milliseconds / 1000, milliseconds / 1000);
  }

  #at(name: ByteString): HostPath {
    if (this.fs.onWindows && /[\\:]|.[. ]$/.test(name))
      throw failure('EINVAL', 'Windows gives that name another meaning');
    return hostPath(this.path + name);
  }

  /** Devices, pipes and sockets are not shown. */
  async #describe(name: ByteString): Promise<HostEntry | undefined> {
    const { mode, size, mtimeMs, ctimeMs } = await this.fs.call('lstat', this.#at(name));
    const type = mode & S_IFMT;
    if (type !== S_IFREG && type !== S_IFDIR && type !== S_IFLNK) return undefined;
    const target = type === S_IFLNK ? await this.fs.call('readlink', this.#at(name), 'latin1') : '';
    const always = type === S_IFLNK ? 0o777 : this.fs.onWindows && type === S_IFDIR ? 0o111 : 0;
    return { name, type, permissions: (mode & 0o777) | always, size, mtimeMs, ctimeMs, target };
  }

  async #expect(name: ByteString, ...types: number[]): Promise<Stats> {
    const stats = await this.fs.call('lstat', this.#at(name));
    if (!types.includes(stats.mode & S_IFMT)) throw failure('ENOENT', 'another kind of file has taken its place');
    return stats;
  }

  /** `make` must refuse a name that is taken, which also keeps it from following a link. */
  async #put(name: ByteString, make: (path: HostPath) => Promise<void>): Promise<void> {
    try {
      await make(this.#at(name));
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
      const temporary = temporaryName();
      try {
        await make(this.#at(temporary));
        await this.rename(temporary, this, name);
      } catch (cause) {
        await this.remove(temporary, false);
        throw cause;
      }
    }
  }
}

function unlessMissing(error: unknown): undefined {
  if (codeOf(error) !== 'ENOENT') throw error;
}

import type { ByteString } from '../../base/bytes.ts';
import { codeOf } from './backend.ts';

export type HostPath = string | Uint8Array;
export type Stats = Readonly<Record<'mode' | 'size' | 'mtimeMs' | 'ctimeMs' | 'dev' | 'ino', number>>;

/** What is used of a FileHandle. */
export interface NodeFile {
  stat(): Promise<Stats>;
  read(into: Uint8Array, at: number, count: number, position: number): Promise<{ bytesRead: number }>;
  write(from: Uint8Array, at: number, count: number, position: number | null): Promise<{ bytesWritten: number }>;
  truncate(size: number): Promise<void>;
  utimes?(atime: string, mtime: string): Promise<void>;
  sync?(): Promise<void>;
  close(): Promise<void>;
}

/** What is used of `node:fs/promises`, besides `open`. */
interface Calls {
  lstat(path: HostPath): Stats;
  realpath(path: HostPath, encoding: 'latin1'): ByteString;
  readdir(path: HostPath, encoding: 'latin1'): ByteString[];
  readlink(path: HostPath, encoding: 'latin1'): ByteString;
  readFile(path: HostPath): Uint8Array;
  mkdir(path: HostPath, mode: number): void;
  rmdir(path: HostPath): void;
  unlink(path: HostPath): void;
  rename(from: HostPath, to: HostPath): void;
  symlink(target: HostPath, path: HostPath): void;
  chmod(path: HostPath, mode: number): void;
  utimes(path: HostPath, atime: string, mtime: string): void;
  lutimes(path: HostPath, atime: string, mtime: string): void;
}

type Methods = Record<string, ((...args: unknown[]) => unknown) & { native?: (...args: unknown[]) => unknown }>;

/** Without it, as before Node 20.16, nothing can be told from this machine's own. */
export const machineFs = (): typeof import('node:fs') | undefined => globalThis.process?.getBuiltinModule?.('fs');

/** Calls `node:fs` or its like. A synchronous call, where there is one, takes a fraction of a trip through the thread pool. */
export class NodeCalls {
  readonly promises: Methods;
  readonly isThisMachine: boolean;
  readonly #fs: Methods;
  /** Only if it was given itself, and not its promises. */
  readonly #machine: typeof import('node:fs') | undefined;

  constructor(fs: object) {
    const machine = machineFs();
    this.#fs = fs as Methods;
    this.promises = ('promises' in fs ? fs.promises : fs) as Methods;
    this.isThisMachine = this.promises === (machine?.promises as object | undefined);
    this.#machine = this.isThisMachine && 'promises' in fs ? (fs as typeof machine) : undefined;
  }

  async call<Name extends keyof Calls>(name: Name, ...args: Parameters<Calls[Name]>): Promise<ReturnType<Calls[Name]>> {
    const sync = this.#fs[`${name}Sync`];
    return (sync ? (sync.native ?? sync).apply(this.#fs, args) : this.promises[name](...args)) as ReturnType<
      Calls[Name]
    >;
  }

  /** For what may take long. */
  async callAside<Name extends keyof Calls>(
    name: Name,
    ...args: Parameters<Calls[Name]>
  ): Promise<ReturnType<Calls[Name]>> {
    return this.promises[name](...args) as ReturnType<Calls[Name]>;
  }

  async lstatIfAny(path: HostPath): Promise<Stats | undefined> {
    try {
      // Making an error takes ten times as long as the call.
      return this.#machine
        ? this.#machine.lstatSync(path as string, { throwIfNoEntry: false })
        : await this.call('lstat', path);
    } catch (error) {
      if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
      throw error;
    }
  }

  /** Three system calls in place of five, where the system itself can refuse a link. Returns how much was read. */
  readWithoutFollowing(path: HostPath, target: Uint8Array): number | undefined {
    const fs = this.#machine;
    if (!fs?.constants.O_NOFOLLOW) return undefined;
    const fd = fs.openSync(path as string, fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
    try {
      return fs.readSync(fd, target, 0, target.length, 0);
    } finally {
      fs.closeSync(fd);
    }
  }

  async open(path: HostPath, flags: string | number, mode?: number): Promise<NodeFile> {
    const fs = this.#machine;
    if (!fs) return this.promises.open(path, flags, mode) as Promise<NodeFile>;
    const fd = fs.openSync(path as string, flags, mode);
    return {
      stat: async () => fs.fstatSync(fd),
      read: async (...args) => ({ bytesRead: fs.readSync(fd, ...args) }),
      write: async (...args) => ({ bytesWritten: fs.writeSync(fd, ...args) }),
      truncate: async (size) => fs.ftruncateSync(fd, size),
      utimes: async (atime, mtime) => fs.futimesSync(fd, atime, mtime),
      sync: () => new Promise((resolve, reject) => fs.fsync(fd, (error) => (error ? reject(error) : resolve()))),
      close: async () => fs.closeSync(fd),
    };
  }
}

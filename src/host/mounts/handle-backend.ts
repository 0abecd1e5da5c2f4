import { type ByteString, byteStringToText, textToByteString } from '../../base/bytes.ts';
import { CallQueue } from '../../base/call-queue.ts';
import { S_IFDIR } from '../../fs/inode.ts';
import { type HostEntry, isWithin, joinPath } from '../../fs/mounted.ts';
import { type Backend, codeOf, failure, type HostFile, type HostFolder, temporaryName } from './backend.ts';
import { entryOfFile, HandleFile, OpenedHandle, withCode } from './handle-file.ts';

type Movable = FileSystemFileHandle & { move?(folder: FileSystemDirectoryHandle, name: string): Promise<void> };

/** A handle does not say where it is, so any two may show the same files. */
const queue = new CallQueue(1);
const NO_TIME = { sec: 0, nsec: 0 };

/** A browser's directory handle, from a picker or the origin's private file system. It has no links. */
export class HandleBackend implements Backend {
  /** By path. A handle knows its file only by name, so these are told when that changes. */
  readonly opened = new Map<ByteString, OpenedHandle>();

  static async open(handle: FileSystemDirectoryHandle, root: string): Promise<HandleBackend> {
    return new HandleBackend((await new HandleBackend(handle).enter(textToByteString(root))).handle);
  }

  private constructor(readonly root: FileSystemDirectoryHandle) {}

  exclusively<T>(work: () => Promise<T>): Promise<T> {
    return queue.run(undefined, work);
  }

  async enter(path: ByteString): Promise<HandleFolder> {
    let handle = this.root;
    for (const name of path.split('/'))
      if (name) handle = await withCode(handle.getDirectoryHandle(byteStringToText(name)));
    return new HandleFolder(this, path, handle);
  }
}

async function copy(from: FileSystemHandle, to: FileSystemDirectoryHandle, name: string): Promise<void> {
  if (from.kind === 'file') {
    const file = await (from as FileSystemFileHandle).getFile();
    await file.stream().pipeTo(await (await to.getFileHandle(name, { create: true })).createWritable());
    return;
  }
  const folder = await to.getDirectoryHandle(name, { create: true });
  for await (const member of (from as FileSystemDirectoryHandle).values()) await copy(member, folder, member.name);
}

class HandleFolder implements HostFolder {
  constructor(
    readonly backend: HandleBackend,
    readonly path: ByteString,
    readonly handle: FileSystemDirectoryHandle,
  ) {}

  async stat(name: ByteString): Promise<HostEntry | undefined> {
    const member = name === '' ? this.handle : await this.#member(name);
    if (member?.kind === 'file') return entryOfFile(name, await withCode(member.getFile()));
    return member && { name, mode: S_IFDIR | 0o755, size: 0, mtime: NO_TIME, ctime: NO_TIME, target: '', id: '' };
  }

  names(): Promise<ByteString[]> {
    const list = async (): Promise<ByteString[]> => {
      const names: ByteString[] = [];
      for await (const name of this.handle.keys()) names.push(textToByteString(name));
      return names;
    };
    return withCode(list());
  }

  async open(name: ByteString): Promise<HostFile> {
    return this.#opened(name, await withCode(this.handle.getFileHandle(byteStringToText(name))));
  }

  async readIfSized(name: ByteString, target: Uint8Array): Promise<boolean> {
    const file = await (await this.handle.getFileHandle(byteStringToText(name))).getFile();
    if (file.size === target.length - 1) target.set(new Uint8Array(await file.arrayBuffer()));
    return file.size === target.length - 1;
  }

  async create(name: ByteString): Promise<HostFile> {
    return this.#opened(name, await withCode(this.handle.getFileHandle(await this.#free(name), { create: true })));
  }

  async mkdir(name: ByteString): Promise<void> {
    await withCode(this.handle.getDirectoryHandle(await this.#free(name), { create: true }));
  }

  async symlink(): Promise<void> {
    throw failure('ENOTSUP', 'a directory handle cannot hold a symbolic link');
  }

  async remove(name: ByteString): Promise<void> {
    await this.#losing(name, () => withCode(this.handle.removeEntry(byteStringToText(name))));
  }

  async rename(name: ByteString, folder: HostFolder, toName: ByteString): Promise<void> {
    const to = folder as HandleFolder;
    const from = await this.#member(name);
    if (!from) throw failure('ENOENT', 'it has been removed');
    const replaced = await to.#member(toName);
    if (replaced && to.path === this.path && !(await this.names()).includes(toName)) {
      // Only the spelling changes. A copy would be made onto itself, and then removed.
      const between = temporaryName();
      await this.rename(name, this, between);
      return this.rename(between, this, toName);
    }
    if (replaced?.kind === 'directory') await to.remove(toName);
    await to.#losing(toName, () => withCode(this.#move(from, to, byteStringToText(toName), replaced?.kind === 'file')));
    const { opened } = this.backend;
    const source = joinPath(this.path, name);
    for (const [path, file] of [...opened]) {
      if (!isWithin(path, source)) continue;
      opened.delete(path);
      await file.moveTo(joinPath(to.path, toName) + path.slice(source.length));
    }
  }

  /** Handles keep neither permissions nor a time that can be set. */
  async chmod(): Promise<void> {}

  async setTimes(): Promise<void> {}

  /** Browsers can move only files, and not on every disk. A copy is whole before its source goes. */
  async #move(from: FileSystemHandle, to: HandleFolder, name: string, replaces: boolean): Promise<void> {
    const source = from.name;
    const moved = await (from as Movable).move?.(to.handle, name).then(
      () => true,
      () => false,
    );
    if (moved) return;
    await copy(from, to.handle, name).catch(async (error) => {
      if (!replaces) await to.handle.removeEntry(name, { recursive: true }).catch(() => {});
      throw error;
    });
    await this.handle.removeEntry(source, { recursive: true });
  }

  /** Whoever has the file open keeps its contents. */
  async #losing(name: ByteString, lose: () => Promise<void>): Promise<void> {
    const file = this.backend.opened.get(joinPath(this.path, name));
    const contents = await file?.contents();
    await lose();
    if (contents) file?.detach(contents);
  }

  #opened(name: ByteString, handle: FileSystemFileHandle): HostFile {
    const path = joinPath(this.path, name);
    return new HandleFile(this.backend.opened.get(path) ?? new OpenedHandle(this.backend, path, handle), name);
  }

  async #free(name: ByteString): Promise<string> {
    const text = byteStringToText(name);
    if (textToByteString(text) !== name) throw failure('EINVAL', 'a directory handle holds only names in UTF-8');
    if (await this.#member(name)) throw failure('EEXIST', 'the name is taken');
    return text;
  }

  async #member(name: ByteString): Promise<FileSystemFileHandle | FileSystemDirectoryHandle | undefined> {
    const text = byteStringToText(name);
    const member = this.handle
      .getFileHandle(text)
      .catch((error) =>
        error.name === 'TypeMismatchError' ? this.handle.getDirectoryHandle(text) : Promise.reject(error),
      );
    return withCode(member).catch((error) =>
      ['ENOENT', 'EINVAL'].includes(codeOf(error) as string) ? undefined : Promise.reject(error),
    );
  }
}

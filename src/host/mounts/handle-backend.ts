import { type ByteString, byteStringToText, textToByteString } from '../../base/bytes.ts';
import { CallQueue } from '../../base/call-queue.ts';
import { S_IFDIR, S_IFREG } from '../../fs/inode.ts';
import type { Block } from '../../kernel/mounts/messages.ts';
import { type Backend, type Contents, failure, type HostEntry, type HostFolder } from './backend.ts';

const CODES: Readonly<Record<string, string>> = {
  NotFoundError: 'ENOENT',
  TypeMismatchError: 'ENOENT',
  NotAllowedError: 'EACCES',
  SecurityError: 'EACCES',
  QuotaExceededError: 'ENOSPC',
  InvalidModificationError: 'ENOTEMPTY',
  NoModificationAllowedError: 'EBUSY',
};

const withCode = <T>(work: Promise<T>): Promise<T> =>
  work.catch(({ name, message }: Error) => {
    throw failure(CODES[name] ?? 'EIO', message);
  });

/** A browser's directory handle, from a picker or the origin's private file system. It has no links. */
export class HandleBackend implements Backend {
  readonly queue = new CallQueue(1);

  static async open(handle: FileSystemDirectoryHandle, root: string): Promise<HandleBackend> {
    const names = textToByteString(root).split('/');
    return new HandleBackend((await new HandleBackend(handle).enter(names.filter(Boolean))).handle);
  }

  private constructor(readonly root: FileSystemDirectoryHandle) {}

  async enter(names: readonly ByteString[]): Promise<HandleFolder> {
    let handle = this.root;
    for (const name of names) handle = await withCode(handle.getDirectoryHandle(byteStringToText(name)));
    return new HandleFolder(handle);
  }
}

async function describe(handle: FileSystemHandle): Promise<HostEntry> {
  const file = handle.kind === 'file' ? await (handle as FileSystemFileHandle).getFile() : undefined;
  const { size = 0, lastModified: mtimeMs = 0 } = file ?? {};
  const type = file ? S_IFREG : S_IFDIR;
  return { name: textToByteString(handle.name), type, size, mtimeMs, ctimeMs: mtimeMs, target: '' };
}

/** The file changes at one stroke, when the stream closes. */
async function writeContents(file: FileSystemFileHandle, { keep, pieces, size }: Contents): Promise<void> {
  const stream = await file.createWritable({ keepExistingData: keep > 0 });
  await stream.truncate(keep);
  await stream.truncate(size);
  for (const [position, data] of pieces) await stream.write({ type: 'write', position, data: data as BufferSource });
  await stream.close();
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
  constructor(readonly handle: FileSystemDirectoryHandle) {}

  list(): Promise<HostEntry[]> {
    const list = async (): Promise<HostEntry[]> => {
      const members: FileSystemHandle[] = [];
      for await (const member of this.handle.values()) members.push(member);
      return Promise.all(members.map(describe));
    };
    return withCode(list());
  }

  async read(name: ByteString, offset: number, length: number): Promise<Block> {
    const file = await withCode((await this.#file(name, false)).getFile());
    const part = file.slice(offset, Math.min(file.size, offset + length));
    return { bytes: new Uint8Array(await withCode(part.arrayBuffer())), fileSize: file.size };
  }

  async create(name: ByteString, contents: Contents): Promise<void> {
    await withCode(writeContents(await this.#file(name, true), contents));
  }

  async symlink(): Promise<void> {
    throw failure('ENOTSUP', 'a directory handle cannot hold a symbolic link');
  }

  async patch(name: ByteString, contents: Contents): Promise<void> {
    await withCode(writeContents(await this.#file(name, false), contents));
  }

  async mkdir(name: ByteString): Promise<void> {
    await withCode(this.handle.getDirectoryHandle(byteStringToText(name), { create: true }));
  }

  async remove(name: ByteString): Promise<void> {
    await withCode(this.handle.removeEntry(byteStringToText(name))).catch((error) => {
      if (error.code !== 'ENOENT') throw error;
    });
  }

  /** Handles have no standard way to move, so it copies and then removes. */
  async rename(name: ByteString, to: HostFolder, toName: ByteString): Promise<void> {
    const text = byteStringToText(name);
    const from = await withCode(this.handle.getFileHandle(text).catch(() => this.handle.getDirectoryHandle(text)));
    const { handle } = to as HandleFolder;
    const toText = byteStringToText(toName);
    if (toText.toLowerCase() === text.toLowerCase() && (await handle.isSameEntry(this.handle)))
      throw failure('ENOTSUP', 'a directory handle cannot change only the case of a name');
    await withCode(copy(from, handle, toText));
    await withCode(this.handle.removeEntry(text, { recursive: true }));
  }

  /** Handles keep neither permissions nor a time that can be set. */
  async chmod(): Promise<void> {}

  async setMtime(): Promise<void> {}

  #file(name: ByteString, create: boolean): Promise<FileSystemFileHandle> {
    return withCode(this.handle.getFileHandle(byteStringToText(name), { create }));
  }
}

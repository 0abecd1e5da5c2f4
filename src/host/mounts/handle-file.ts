import { type ByteString, byteStringToText } from '../../base/bytes.ts';
import { S_IFREG, timestampAt } from '../../fs/inode.ts';
import { folderOf, type HostEntry, nameOf } from '../../fs/mounted.ts';
import { failure, type HostFile } from './backend.ts';
import type { HandleBackend } from './handle-backend.ts';

const CODES: Readonly<Record<string, string>> = {
  NotFoundError: 'ENOENT',
  TypeMismatchError: 'ENOENT',
  TypeError: 'EINVAL',
  NotAllowedError: 'EACCES',
  SecurityError: 'EACCES',
  QuotaExceededError: 'ENOSPC',
  InvalidModificationError: 'ENOTEMPTY',
  NoModificationAllowedError: 'EBUSY',
};
const SAMPLE_BYTES = 4096;

export const withCode = <T>(work: Promise<T>): Promise<T> =>
  work.catch(({ name, message }: Error) => {
    throw failure(CODES[name] ?? 'EIO', message);
  });

export function entryOfFile(name: ByteString, { size, lastModified }: File): HostEntry {
  const mtime = timestampAt(lastModified);
  return { name, mode: S_IFREG | 0o644, size, mtime, ctime: mtime, target: '', id: '' };
}

const bytesOf = async (file: Blob, offset: number, length: number): Promise<Uint8Array> =>
  new Uint8Array(await withCode(file.slice(offset, offset + length).arrayBuffer()));

/** What all openings of one file share. When its name goes, it lives on in memory. */
export class OpenedHandle {
  users = 0;
  /** How often the sandbox has changed it. */
  edits = 0;
  #detached: File | undefined;

  constructor(
    readonly backend: HandleBackend,
    public path: ByteString,
    public handle: FileSystemFileHandle,
  ) {
    backend.opened.set(path, this);
  }

  async current(): Promise<File> {
    return this.#detached ?? withCode(this.handle.getFile());
  }

  /** A File that was got from a handle cannot be read once the name has gone. */
  async contents(): Promise<File> {
    const file = await this.current();
    return new File([await withCode(file.arrayBuffer())], '', { lastModified: file.lastModified });
  }

  detach(contents: File): void {
    this.#detached = contents;
    this.leave();
  }

  leave(): void {
    if (this.backend.opened.get(this.path) === this) this.backend.opened.delete(this.path);
  }

  async moveTo(path: ByteString): Promise<void> {
    const { handle } = await this.backend.enter(folderOf(path));
    this.handle = await withCode(handle.getFileHandle(byteStringToText(nameOf(path))));
    this.path = path;
    this.backend.opened.set(path, this);
  }

  /** Without bytes, `offset` is the new size. The file changes at one stroke, when the stream closes. */
  async edit(offset: number, bytes?: Uint8Array): Promise<void> {
    const data = bytes as Uint8Array<ArrayBuffer> | undefined;
    const old = this.#detached;
    this.edits++;
    if (old) {
      const gap = new Uint8Array(Math.max(0, offset - old.size));
      this.#detached = new File(
        [old.slice(0, offset), gap, ...(data ? [data, old.slice(offset + data.length)] : [])],
        '',
      );
      return;
    }
    const stream = await withCode(this.handle.createWritable({ keepExistingData: data !== undefined || offset > 0 }));
    try {
      if (!data || offset > (await this.current()).size) await withCode(stream.truncate(offset));
      if (data) await withCode(stream.write({ type: 'write', position: offset, data }));
    } catch (error) {
      await stream.abort().catch(() => {});
      throw error;
    }
    await withCode(stream.close());
  }
}

/** One opening of a directory handle's file. */
export class HandleFile implements HostFile {
  /** The end of what was last read, and the version of the file that it came from. */
  #sample: { offset: number; bytes: Uint8Array; version: string; edits: number } | undefined;

  constructor(
    readonly identity: OpenedHandle,
    readonly name: ByteString,
  ) {
    identity.users++;
  }

  async stat(): Promise<HostEntry> {
    return entryOfFile(this.name, await this.identity.current());
  }

  /** A handle cannot tell a file that has grown from another in its place. Only the first still has what was read. */
  async read(offset: number, target: Uint8Array): Promise<number> {
    const file = await this.identity.current();
    const version = `${file.size} ${file.lastModified}`;
    const { edits } = this.identity;
    const sample = this.#sample;
    if (sample && sample.version !== version && sample.edits === edits && offset > 0) {
      const now = await bytesOf(file, sample.offset, sample.bytes.length);
      if (!sample.bytes.every((byte, at) => byte === now[at])) throw failure('ESTALE', 'the host has replaced it');
    }
    const bytes = await bytesOf(file, offset, target.length);
    target.set(bytes);
    const end = bytes.slice(-SAMPLE_BYTES);
    if (end.length > 0) this.#sample = { offset: offset + bytes.length - end.length, bytes: end, version, edits };
    return bytes.length;
  }

  async write(offset: number | undefined, bytes: Uint8Array): Promise<void> {
    await this.identity.edit(offset ?? (await this.identity.current()).size, bytes);
  }

  truncate(size: number): Promise<void> {
    return this.identity.edit(size);
  }

  async setMtime(): Promise<void> {}

  async sync(): Promise<void> {}

  async close(): Promise<void> {
    if (--this.identity.users === 0) this.identity.leave();
  }
}

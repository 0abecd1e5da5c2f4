import type { FileHandle } from 'node:fs/promises';
import { SandboxError, type Store } from 'hermitsh';
import { builtIn, lockFile } from './file-lock.ts';

/** The file begins with this. Each record follows its length, and that length with every bit flipped. */
const SIGNATURE = new TextEncoder().encode('hermitsh store 1\n');
const FRAME_BYTES = 16;

function frameOf({ length }: Uint8Array): Uint8Array {
  const frame = new DataView(new ArrayBuffer(FRAME_BYTES));
  frame.setBigInt64(0, BigInt(length), true);
  frame.setBigInt64(8, ~BigInt(length), true);
  return new Uint8Array(frame.buffer);
}

async function readAt(file: FileHandle, position: number, length: number): Promise<Uint8Array> {
  const bytes = new Uint8Array(length);
  let done = 0;
  for (let count = 1; count > 0 && done < length; done += count)
    count = (await file.read(bytes, done, length - done, position + done)).bytesRead;
  return bytes.subarray(0, done);
}

/** Returns where they end. */
async function writeAt(file: FileHandle, position: number, parts: readonly Uint8Array[]): Promise<number> {
  let at = position;
  for (const part of parts)
    for (const end = at + part.length; at < end; )
      at += (await file.write(part, part.length - (end - at), end - at, at)).bytesWritten;
  await file.datasync();
  return at;
}

/** Keeps a sandbox's files in one file, each change on the disk before its call resolves. Only one sandbox has it at a time. */
export function fileStore(path: string | URL): Required<Store> {
  if (!globalThis.process?.getBuiltinModule) throw new SandboxError('INVALID_ARGUMENT', 'fileStore needs Node');
  if (!(path instanceof URL) && (typeof path !== 'string' || path === ''))
    throw new SandboxError('INVALID_ARGUMENT', 'fileStore needs a path');
  return new FileStore(
    builtIn('path').resolve(path instanceof URL ? process.getBuiltinModule('url').fileURLToPath(path) : path),
  );
}

class FileStore implements Required<Store> {
  readonly #fs = builtIn('fs').promises;
  #held: { readonly path: string; readonly release: () => Promise<void> } | undefined;
  /** The file as it was left: which one it is, its size, and where its last whole record ends. */
  #known = { ino: 0, size: 0, end: 0 };

  constructor(readonly path: string) {}

  async open(): Promise<void> {
    const { dirname, basename, join } = builtIn('path');
    const path = await this.#fs
      .realpath(this.path)
      .catch(async () => {
        await this.#fs.mkdir(dirname(this.path), { recursive: true });
        return join(await this.#fs.realpath(dirname(this.path)), basename(this.path));
      })
      .catch((cause) => this.#unusable(cause.message, cause));
    const release = await lockFile(path);
    if (!release) throw new SandboxError('CONFLICT', `the store ${this.path} is open in another sandbox`);
    this.#held = { path, release };
    this.#known = { ino: 0, size: 0, end: 0 };
  }

  /** A record that a crash has cut short was never promised, so it is passed over. */
  async *load(): AsyncIterable<Uint8Array> {
    const file = await this.#fs
      .open(this.#path)
      .catch((cause) => (cause.code === 'ENOENT' ? undefined : this.#unusable(cause.message, cause)));
    if (!file) return;
    try {
      const stats = await file.stat();
      const { ino, size } = stats;
      const signature = stats.isFile() ? await readAt(file, 0, SIGNATURE.length) : this.#unusable('it is not a file');
      if (size > 0 && !SIGNATURE.every((byte, at) => byte === signature[at]))
        this.#unusable('it is some other kind of file');
      let end = Math.min(size, SIGNATURE.length);
      for (let count = 0; size > 0; count++) {
        const frame = new DataView((await readAt(file, end, FRAME_BYTES)).buffer);
        const length = end + FRAME_BYTES <= size ? frame.getBigInt64(0, true) : undefined;
        if (length !== undefined && (length < 0 || length !== ~frame.getBigInt64(8, true)))
          this.#unusable(`it is damaged at byte ${end}`);
        if (length === undefined || end + FRAME_BYTES + Number(length) > size) {
          // The first record is written whole, before the file gets its name.
          if (count === 0) this.#unusable('it has been cut short');
          break;
        }
        yield await readAt(file, end + FRAME_BYTES, Number(length));
        end += FRAME_BYTES + Number(length);
      }
      this.#known = { ino, size, end };
    } finally {
      await file.close();
    }
  }

  async append(record: Uint8Array): Promise<void> {
    await this.#checkAlone();
    const file = await this.#fs.open(this.#path, 'r+');
    const known = this.#known;
    try {
      if (known.size > known.end) await file.truncate(known.end);
      known.size = known.end = await writeAt(file, known.end, [frameOf(record), record]);
    } catch (error) {
      await file.truncate(known.end).catch(() => {});
      known.size = (await file.stat()).size;
      throw error;
    } finally {
      await file.close();
    }
  }

  async replace(record: Uint8Array): Promise<void> {
    const fs = this.#fs;
    const fresh = `${this.#path}.new`;
    const mode = await this.#checkAlone();
    await fs.rm(fresh, { force: true });
    const file = await fs.open(fresh, 'wx', mode);
    try {
      const end = await writeAt(file, 0, [SIGNATURE, frameOf(record), record]);
      const { ino } = await file.stat();
      await file.close();
      await fs.rename(fresh, this.#path);
      this.#known = { ino, size: end, end };
    } catch (error) {
      await file.close();
      await fs.rm(fresh, { force: true });
      throw error;
    }
    // Windows cannot open a folder, and needs no such step.
    const folder = process.platform === 'win32' ? undefined : await fs.open(builtIn('path').dirname(fresh));
    await folder?.sync().finally(() => folder.close());
  }

  async close(): Promise<void> {
    const held = this.#held;
    this.#held = undefined;
    await held?.release();
  }

  get #path(): string {
    if (!this.#held) throw new SandboxError('INVALID_ARGUMENT', `the store ${this.path} is not open`);
    return this.#held.path;
  }

  /** The lock does not reach another container or machine. Returns the permissions that the file should have. */
  async #checkAlone(): Promise<number> {
    const stats = await this.#fs
      .stat(this.#path)
      .catch((error) => (error.code === 'ENOENT' ? undefined : Promise.reject(error)));
    if (stats && (stats.ino !== this.#known.ino || stats.size !== this.#known.size))
      throw new SandboxError('CONFLICT', `something else has written to ${this.path}`);
    return stats ? stats.mode & 0o777 : 0o600;
  }

  #unusable(reason: string, cause?: unknown): never {
    throw new SandboxError('INVALID_ARGUMENT', `cannot open the store ${this.path}: ${reason}`, { cause });
  }
}

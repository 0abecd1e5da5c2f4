import { type ByteString, fromByteString } from '../../base/bytes.ts';
import { type Errno, errnoNamed } from '../../base/errno.ts';
import { type HostEntry, joinPath, nameOf } from '../../fs/mounted.ts';
import { digestOf, MAX_DIGESTED_BYTES } from '../../fs/versions.ts';
import type { Block, Found, Handle, HostListing, MountQuestions, Version } from '../../kernel/mounts/messages.ts';
import { codeOf, failure, readFully, withFile } from './backend.ts';
import { type HostRoot, isFile, isFolder, type View } from './host-root.ts';
import type { OpenFiles } from './open-files.ts';

const NAMES_PER_ANSWER = 512;
/** A disk's clock ticks at least this often. */
export const TICK_MS = 12;

export type Later<Operations> = {
  [Name in keyof Operations]: Operations[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Result>
    : never;
};

export const errnoOf = (error: unknown): Errno => errnoNamed(codeOf(error));

/** A file or link, with its bytes if there are at most `maxBytes`, all of one version. */
export async function versionAt(view: View, root: HostRoot, path: ByteString, maxBytes: number): Promise<Version> {
  const found = await view.entryAt(path, true);
  if (!found || isFolder(found)) throw failure('ENOENT', 'it has been removed');
  if (!isFile(found)) return { entry: found, digest: digestOf(found.name, found.mode, fromByteString(found.target)) };
  return withFile(view.open(path), async (file) => {
    // The stamp comes first, so that a change during the reading shows as a later one.
    const entry = root.remembered.applyTo(path, await file.stat());
    if (entry.size > Math.max(maxBytes, MAX_DIGESTED_BYTES)) return { entry, digest: '' };
    const bytes = await readFully(file, 0, entry.size, root.pause);
    return { entry, bytes, digest: bytes.length > MAX_DIGESTED_BYTES ? '' : digestOf(nameOf(path), entry.mode, bytes) };
  });
}

/** Answers one sandbox's questions about a mount. */
export class MountReader implements Later<Omit<MountQuestions, 'resume'>> {
  /** Until when a file that the sandbox has copied could be changed on the host without its times showing that. */
  blindUntil = 0;

  constructor(
    readonly root: HostRoot,
    readonly view: View,
    readonly files: OpenFiles,
  ) {}

  async look(folder: ByteString, names: readonly ByteString[], rest: readonly ByteString[]): Promise<Found[]> {
    const answers = await this.#findAll(folder, names, false);
    let path = folder;
    let last = answers[0];
    for (const name of rest) {
      if (typeof last !== 'object' || !isFolder(last)) break;
      path = joinPath(path, last.name);
      last = await this.view.entryAt(joinPath(path, name)).catch(errnoOf);
      answers.push(last);
    }
    return answers;
  }

  async list(folders: readonly ByteString[], atMost: number): Promise<(HostListing | Errno | undefined)[]> {
    const listings: (HostListing | Errno | undefined)[] = [];
    let total = 0;
    for (const path of folders) {
      if (total >= NAMES_PER_ANSWER) break;
      // A large folder is not worth a guess.
      const listed = await this.view.namesIn(path, listings.length > 0 ? NAMES_PER_ANSWER : atMost).catch(errnoOf);
      if (typeof listed !== 'object') {
        listings.push(listed);
        continue;
      }
      const { names, isExact } = listed;
      const first = names.slice(0, NAMES_PER_ANSWER);
      const found = await this.#findAll(path, first, true);
      const shown = [...first.filter((_, at) => found[at] !== undefined), ...names.slice(NAMES_PER_ANSWER)];
      listings.push({ names: shown.join('/'), found: found.filter((entry) => entry !== undefined), isExact });
      total += names.length + 1;
    }
    return listings;
  }

  /** They share one buffer, since many small ones are slow to send. */
  async readAhead(paths: readonly ByteString[], sizes: readonly number[]): Promise<(Uint8Array | undefined)[]> {
    const all = new Uint8Array(sizes.reduce((total, size) => total + size + 1, 0));
    let end = 0;
    const read = async (path: ByteString, at: number): Promise<Uint8Array | undefined> => {
      const target = all.subarray(end, end + sizes[at] + 1);
      end += target.length;
      return (await this.view.readIfSized(path, target).catch(() => false)) ? target.subarray(0, -1) : undefined;
    };
    return Promise.all(paths.map(read));
  }

  async open(handle: Handle, path: ByteString, length: number): Promise<Block> {
    await this.files.add(handle, path, () => this.view.open(path));
    let isNeeded = false;
    try {
      const block = await this.read(handle, 0, length);
      isNeeded = block.bytes.length === length;
      return block;
    } finally {
      if (!isNeeded) await this.close(handle);
    }
  }

  async reopen(handle: Handle, path: ByteString, id: string): Promise<void> {
    const { file } = await this.files.add(handle, path, () => this.view.open(path));
    if ((await file.stat()).id !== id) await this.close(handle);
  }

  async duplicate(handle: Handle, of: Handle): Promise<Block> {
    this.files.share(handle, of);
    return this.read(handle, 0, 0);
  }

  async read(handle: Handle, offset: number, length: number): Promise<Block> {
    const { file, path } = this.files.get(handle);
    const found = await file.stat();
    const entry = path === undefined ? found : this.root.remembered.applyTo(path, found);
    // Files such as those of /proc say that they are empty.
    const room = found.size === 0 ? length : Math.max(0, Math.min(length, found.size - offset));
    return { entry, bytes: await readFully(file, offset, room, this.root.pause) };
  }

  async lock(handle: Handle, isLocked: boolean): Promise<Block> {
    await this.files.setLocked(handle, isLocked);
    return this.read(handle, 0, 0);
  }

  close(handle: Handle): Promise<void> {
    return this.files.close(handle);
  }

  async take(path: ByteString, maxBytes: number, isBase: boolean): Promise<Version> {
    const { entry, digest, bytes } = await versionAt(this.view, this.root, path, maxBytes);
    const isWanted = bytes !== undefined && maxBytes > 0 && bytes.length <= maxBytes;
    if (isBase && bytes && digest) this.root.keepOriginal(path, digest, bytes);
    if (isBase) this.#noteAge(entry);
    return { entry, digest, bytes: isWanted ? bytes : undefined };
  }

  async admit(paths: readonly ByteString[], moves: readonly (readonly [ByteString, ByteString])[] = []): Promise<void> {
    for (const path of paths) await this.root.admit(path.replace(/\/$/, ''), path.endsWith('/'));
    for (const [from, to] of moves) await this.root.admitMove(from, to);
  }

  #noteAge({ ctime }: HostEntry): void {
    const settled = ctime.sec * 1000 + ctime.nsec / 1e6 + TICK_MS;
    if (settled <= Date.now() + TICK_MS) this.blindUntil = Math.max(this.blindUntil, settled);
  }

  async #findAll(folder: ByteString, names: readonly ByteString[], isListed: boolean): Promise<Found[]> {
    await this.root.pause();
    // All but the first come from a listing.
    return Promise.all(
      names.map((name, at) => this.view.entryAt(joinPath(folder, name), isListed || at > 0).catch(errnoOf)),
    );
  }
}

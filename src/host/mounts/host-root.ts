import type { ByteString } from '../../base/bytes.ts';
import { S_IFDIR, S_IFLNK, S_IFMT, S_IFREG } from '../../fs/inode.ts';
import { folderOf, type HostEntry, joinPath, nameOf } from '../../fs/mounted.ts';
import { type Backend, codeOf, failure, type HostFile, type HostFolder } from './backend.ts';
import type { Exclusions } from './exclusions.ts';
import type { Kept, PastView } from './past-view.ts';
import { Remembered } from './remembered.ts';
import type { Slicer } from './slicer.ts';
import { Spellings } from './spellings.ts';

/** A folder that takes this much of a disk has thousands of members. */
const LARGE_FOLDER_BYTES = 128 * 1024;
/** More than any disk takes for a name of ordinary length. */
const FOLDER_BYTES_PER_NAME = 256;
const MAX_ORIGINAL_BYTES = 64 * 1024 * 1024;

type Typed = Pick<HostEntry, 'mode'>;

export const isFolder = (entry: Typed | undefined): boolean => entry !== undefined && (entry.mode & S_IFMT) === S_IFDIR;
export const isFile = (entry: Typed | undefined): boolean => entry !== undefined && (entry.mode & S_IFMT) === S_IFREG;

export const hidden = (): Error => Object.assign(failure('EACCES', 'the mount hides that name'), { isHidden: true });

export interface Names {
  /** Sorted. */
  readonly names: ByteString[];
  readonly isExact: boolean;
}

/** A mount's files as one sandbox sees them, less its own changes. */
export interface View {
  /** With `isListed`, the name is known to be the disk's own spelling. */
  entryAt(path: ByteString, isListed?: boolean): Promise<HostEntry | undefined>;
  /** Nothing if there are more than `atMost`. A folder that has vanished has none. */
  namesIn(path: ByteString, atMost?: number): Promise<Names | undefined>;
  open(path: ByteString): Promise<HostFile>;
  readIfSized(path: ByteString, target: Uint8Array): Promise<boolean>;
}

/** A mounted folder as it is now, less what is hidden. A sandbox and its forks share it. */
export class HostRoot implements View {
  readonly spellings = new Spellings();
  readonly remembered = new Remembered();
  readonly pastViews = new Set<PastView>();
  /** What changed files were before, by path and digest, for `diff` after the host has changed them too. */
  readonly originals = new Map<string, Uint8Array>();
  readonly pause: Slicer['pause'];
  #originalBytes = 0;
  readonly #entered = new Map<ByteString, Promise<HostFolder>>();

  constructor(
    readonly backend: Backend,
    readonly exclusions: Exclusions | undefined,
    readonly slicer: Slicer,
  ) {
    this.pause = slicer.pause;
  }

  keepOriginal(path: ByteString, digest: string, bytes: Uint8Array): void {
    const { originals } = this;
    if (originals.has(`${path} ${digest}`)) return;
    originals.set(`${path} ${digest}`, bytes.slice());
    this.#originalBytes += bytes.length;
    for (const [key, { length }] of originals) {
      if (this.#originalBytes <= MAX_ORIGINAL_BYTES) break;
      originals.delete(key);
      this.#originalBytes -= length;
    }
  }

  /** All use of the files must be inside this. */
  exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.backend.exclusively(() => {
      this.slicer.begin();
      return work().finally(() => this.leaveFolders());
    });
  }

  enter(path: ByteString): Promise<HostFolder> {
    // A snapshot can say anything.
    if (/(^|\/)\.\.?(\/|$)|^\/|\/\/|\0/.test(path))
      return Promise.reject(failure('EINVAL', 'it is not a path in the mount'));
    const folder = this.#entered.get(path) ?? this.backend.enter(path);
    this.#entered.set(path, folder);
    return folder;
  }

  /** Must follow any change to a folder's name. */
  leaveFolders(): void {
    this.#entered.clear();
  }

  /** The folder that holds a path, and the name there. */
  async locate(path: ByteString): Promise<[HostFolder, ByteString]> {
    const name = nameOf(path);
    if (name === '.' || name === '..') throw failure('EINVAL', 'it is not a path in the mount');
    return [await this.enter(folderOf(path)), name];
  }

  /** What has a name, even if it is hidden. Devices, pipes and sockets are. */
  async examine(path: ByteString, isListed = false): Promise<{ entry: HostEntry; isHidden: boolean } | undefined> {
    const place = await this.locate(path).catch(unlessMissing);
    const found = await place?.[0].stat(place[1]);
    if (!place || !found) return undefined;
    const name = isListed || path === '' ? place[1] : await this.spellings.of(place[0], folderOf(path), place[1]);
    const spelt = joinPath(folderOf(path), name ?? '');
    const type = found.mode & S_IFMT;
    const isShown = name !== undefined && (type === S_IFREG || type === S_IFDIR || type === S_IFLNK);
    const entry = this.remembered.applyTo(spelt, name === found.name ? found : { ...found, name: name ?? '' });
    return { entry, isHidden: !isShown || this.exclusions?.hides(spelt, type === S_IFDIR) === true };
  }

  async entryAt(path: ByteString, isListed?: boolean): Promise<HostEntry | undefined> {
    const found = await this.examine(path, isListed);
    return found?.isHidden ? undefined : found?.entry;
  }

  async namesIn(path: ByteString, atMost = Infinity): Promise<Names | undefined> {
    const { exclusions } = this;
    const folder = await this.enter(path).catch(unlessMissing);
    const self = await folder?.stat('');
    if (!folder || !isFolder(self) || exclusions?.hides(path, true)) return { names: [], isExact: true };
    const { size } = self as HostEntry;
    if (size > atMost * FOLDER_BYTES_PER_NAME) return undefined;
    const all = await folder.names(size > LARGE_FOLDER_BYTES);
    if (all.length > atMost) return undefined;
    const names = exclusions ? [] : all;
    for (const name of exclusions ? all : []) {
      const member = joinPath(path, name);
      const [asFile, asFolder] = [false, true].map((kind) => exclusions?.hides(member, kind));
      if (asFile === asFolder ? !asFile : await this.entryAt(member, true).catch(() => undefined)) names.push(name);
      await this.pause();
    }
    return { names: names.sort(), isExact: await this.spellings.areExact(folder, path, all) };
  }

  async open(path: ByteString): Promise<HostFile> {
    if (this.exclusions?.hides(path, false)) throw failure('ENOENT', 'it is hidden');
    const [folder, name] = await this.locate(path);
    return folder.open(name, 'read');
  }

  async readIfSized(path: ByteString, target: Uint8Array): Promise<boolean> {
    const [folder, name] = await this.locate(path);
    return !this.exclusions?.hides(path, false) && folder.readIfSized(name, target);
  }

  /** Refuses a path that is hidden, or would be. Returns what is there. */
  async admit(path: ByteString, isToBeFolder: boolean): Promise<HostEntry | undefined> {
    const found = await this.examine(path);
    if (found?.isHidden || this.exclusions?.hides(path, isToBeFolder)) throw hidden();
    return found?.entry;
  }

  /** Refuses to move a folder with anything in it that is hidden, or would be. */
  async admitMove(from: ByteString, to: ByteString): Promise<void> {
    const { exclusions } = this;
    const folders = exclusions ? [''] : [];
    for (const below of folders) {
      const folder = await this.enter(joinPath(from, below)).catch(unlessMissing);
      for (const name of (await folder?.names(true)) ?? []) {
        const member = joinPath(below, name);
        const hasMembers = isFolder(await folder?.stat(name));
        if ([from, to].some((top) => exclusions?.hides(joinPath(top, member), hasMembers))) throw hidden();
        if (hasMembers) folders.push(member);
        await this.pause();
      }
    }
  }

  /** Lets the forks, but for the one that makes it, keep what a change is about to take from them. */
  async beforeChange(path: ByteString, kept: Kept, author: View): Promise<void> {
    const contents = new Map<ByteString, Uint8Array>();
    for (const view of this.pastViews) if (view !== author) await view.keep(path, kept, contents);
  }
}

function unlessMissing(error: unknown): undefined {
  if (codeOf(error) !== 'ENOENT' && codeOf(error) !== 'ENOTDIR') throw error;
}

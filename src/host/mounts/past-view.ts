import type { ByteString } from '../../base/bytes.ts';
import { folderOf, type HostEntry, isWithin, joinPath, nameOf } from '../../fs/mounted.ts';
import { failure, type HostFile, readFully, withFile } from './backend.ts';
import { type HostRoot, isFile, isFolder, type Names, type View } from './host-root.ts';

/** What a change takes away. One that only adds to a file, or sets its mode, leaves its contents. */
export type Kept = 'attributes' | 'everything';

interface Past {
  /** Absent if nothing had the name. */
  readonly entry: HostEntry | undefined;
  /** The host no longer has a file's contents or a folder's members. */
  readonly isGone?: boolean;
  /** For a file that is gone, unless there was no room for it. */
  readonly bytes?: Uint8Array;
}

/** What a fork sees of a mount: the host's files, as they were before any other sandbox of its family changed them. */
export class PastView implements View {
  /** By folder and name. */
  readonly #past: Map<ByteString, Map<ByteString, Past>>;
  #room: number;

  /** It keeps at most `maxBytes` of contents. */
  constructor(
    readonly root: HostRoot,
    parent: View,
    maxBytes: number,
  ) {
    const inherited = parent instanceof PastView ? parent : undefined;
    this.#past = new Map([...(inherited ? inherited.#past : [])].map(([folder, names]) => [folder, new Map(names)]));
    this.#room = inherited ? inherited.#room : maxBytes;
    root.pastViews.add(this);
  }

  close(): void {
    this.root.pastViews.delete(this);
    this.#past.clear();
  }

  /** `contents` lets several views share what is read. */
  async keep(path: ByteString, kept: Kept, contents: Map<ByteString, Uint8Array>): Promise<void> {
    const { root } = this;
    const known = this.#at(path);
    if (path === '' || known?.isGone || (known ? !known.entry : this.#isCutOff(path))) return;
    const entry = known ? known.entry : await root.entryAt(path, true);
    const isGone = kept === 'everything' && entry !== undefined;
    let bytes: Uint8Array | undefined;
    if (isGone && isFolder(entry))
      for (const name of (await root.namesIn(path))?.names ?? []) await this.keep(joinPath(path, name), kept, contents);
    else if (isGone && isFile(entry) && entry.size <= this.#room) {
      // One that cannot be read is lost to the fork, which could not have read it either.
      bytes =
        contents.get(path) ??
        (await withFile(root.open(path), (file) => readFully(file, 0, entry.size, root.pause)).catch(() => undefined));
      if (bytes?.length === entry.size) contents.set(path, bytes);
      this.#room -= entry.size;
    }
    const names = this.#past.get(folderOf(path)) ?? new Map<ByteString, Past>();
    this.#past.set(folderOf(path), names.set(nameOf(path), { entry, isGone, bytes: bytes?.subarray(0, entry?.size) }));
  }

  /** The fork has itself written to the host there. */
  catchUp(path: ByteString): void {
    this.#past.get(folderOf(path))?.delete(nameOf(path));
    for (const folder of this.#past.keys())
      if (isWithin(folder, path) && !isFolder(this.#at(folder)?.entry)) this.#past.delete(folder);
  }

  /** Whether the host no longer has a file's contents, and they could not be kept. */
  hasLost(path: ByteString): boolean {
    const past = this.#at(path);
    return past?.isGone === true && isFile(past.entry) && past.bytes?.length !== past.entry?.size;
  }

  /** Whether the host's file of that name is no longer the one that this shows, or has been written over. */
  isGone(path: ByteString): boolean {
    return this.#at(path)?.isGone === true;
  }

  async entryAt(path: ByteString, isListed?: boolean): Promise<HostEntry | undefined> {
    const past = this.#at(path);
    if (past || this.#isCutOff(path)) return past?.entry;
    const entry = await this.root.entryAt(path, isListed);
    return entry && entry.name !== nameOf(path) ? this.entryAt(joinPath(folderOf(path), entry.name), true) : entry;
  }

  async namesIn(path: ByteString, atMost?: number): Promise<Names | undefined> {
    const past = this.#past.get(path);
    const live = this.#isCutOff(joinPath(path, '*'))
      ? { names: [], isExact: true }
      : await this.root.namesIn(path, atMost);
    if (!live || !past) return live;
    const kept = [...past].flatMap(([name, { entry }]) => (entry ? [name] : []));
    return { ...live, names: [...live.names.filter((name) => !past.has(name)), ...kept].sort() };
  }

  async open(path: ByteString): Promise<HostFile> {
    const past = (): Past | undefined => this.#at(path);
    if (past() ? !isFile(past()?.entry) : this.#isCutOff(path)) throw failure('ENOENT', 'it came after the fork');
    const live = past()?.isGone ? undefined : await this.root.open(path);
    const refuse = (): Promise<never> => Promise.reject(failure('EROFS', "a fork's changes stay in it"));
    return {
      identity: live?.identity,
      stat: async () => past()?.entry ?? (live as HostFile).stat(),
      async read(offset: number, target: Uint8Array): Promise<number> {
        const { entry, isGone, bytes } = past() ?? {};
        const wanted = target.subarray(0, Math.max(0, (entry?.size ?? Infinity) - offset));
        if (live && !isGone) return live.read(offset, wanted);
        if (!bytes) throw failure('ESTALE', 'it has changed since the fork, which had no room to keep it');
        const part = bytes.subarray(offset, offset + wanted.length);
        wanted.set(part);
        return part.length;
      },
      close: async () => live?.close(),
      ...{ write: refuse, truncate: refuse, setMtime: refuse, sync: refuse },
    };
  }

  async readIfSized(path: ByteString, target: Uint8Array): Promise<boolean> {
    return !this.#at(path) && !this.#isCutOff(path) && this.root.readIfSized(path, target);
  }

  #at(path: ByteString): Past | undefined {
    return this.#past.get(folderOf(path))?.get(nameOf(path));
  }

  /** Whether the host's present folder on the way there is not the one that the fork knows. */
  #isCutOff(path: ByteString): boolean {
    if (this.#past.size === 0) return false;
    for (let folder = folderOf(path); folder !== ''; folder = folderOf(folder)) {
      const past = this.#at(folder);
      if (past && (past.isGone || !isFolder(past.entry))) return true;
    }
    return false;
  }
}

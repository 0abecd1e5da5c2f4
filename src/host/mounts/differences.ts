import type { ByteString } from '../../base/bytes.ts';
import { messageOf, SandboxError } from '../../base/errors.ts';
import { type Inode, S_IFMT } from '../../fs/inode.ts';
import {
  type Base,
  belongsOnHost,
  folderOf,
  followsHost,
  type HostEntry,
  isOnHost,
  joinPath,
  nameOf,
  shownThrough,
} from '../../fs/mounted.ts';
import { hostHasChanged, isAsBase, stampOf, verdictOn } from '../../fs/versions.ts';
import type { Volume } from '../../fs/volume.ts';
import { readFully, STEP_BYTES } from './backend.ts';
import { isFolder } from './host-root.ts';
import { versionAt } from './reader.ts';
import type { ServedMount } from './served-mount.ts';

/** What the sandbox shows at a path. */
export interface Shown extends Pick<HostEntry, 'mode' | 'size' | 'mtime' | 'ctime' | 'target'> {
  /** The sandbox's own, if it has one. */
  readonly inode?: Inode;
  /** The host path of a folder's other members, or of a file's first `hostBytes`. */
  readonly from?: ByteString;
  readonly hostBytes: number;
  /** The host has changed what it was made from. */
  readonly isConflict?: boolean;
}

/** A path at which the sandbox and the host differ. */
export interface Difference {
  readonly path: ByteString;
  readonly ours: Shown | undefined;
  readonly theirs: HostEntry | undefined;
  readonly base: Base | undefined;
  /** The host's name that its disk takes for this one. */
  readonly twin: ByteString | undefined;
  isConflict: boolean;
  /** Its folder was deleted or moved, and stands for it. */
  readonly isImplied: boolean;
}

const isSameKind = (a: { mode: number }, b: { mode: number }): boolean => (a.mode & S_IFMT) === (b.mode & S_IFMT);
const hostsOwn = (entry: HostEntry | undefined, from: ByteString): Shown | undefined =>
  entry && { ...entry, from, hostBytes: entry.size };

/** Compares a mount in a copy of the sandbox's files with the host's. Its cost follows what has changed. */
export class Comparison {
  readonly top: Inode;
  /** What is read from the host under another name. */
  readonly moves: (readonly [from: ByteString, to: ByteString])[] = [];
  readonly #based = new Map<ByteString, ByteString[]>();

  constructor(
    readonly mount: ServedMount,
    readonly volume: Volume,
  ) {
    this.top = volume.get(mount.spec.ino);
    for (const path of this.top.bases?.keys() ?? []) {
      const names = this.#based.get(folderOf(path)) ?? [];
      this.#based.set(folderOf(path), names);
      names.push(nameOf(path));
    }
  }

  /** Each folder comes before its members. */
  async differences(): Promise<Difference[]> {
    const found: Difference[] = [];
    await this.#compareMembers(
      '',
      { ...this.top.stat(), target: '', inode: this.top, from: '', hostBytes: 0 },
      true,
      false,
      found,
    );
    return found;
  }

  /** All that the sandbox shows below a folder, each folder before its members. */
  async *everything(
    path: ByteString = '',
    folder: Pick<Shown, 'inode' | 'from'> = { inode: this.top, from: '' },
  ): AsyncGenerator<[ByteString, Shown | undefined]> {
    for (const name of new Set([...(folder.inode?.entries?.keys() ?? []), ...(await this.namesIn(folder.from))])) {
      const own = this.#own(folder.inode, name);
      if (own && !belongsOnHost(own)) continue;
      const shown = await this.shownAt(folder, name);
      yield [joinPath(path, name), shown];
      if (shown && isFolder(shown)) yield* this.everything(joinPath(path, name), shown);
    }
  }

  /** A regular file's, in pieces. */
  async *contentsOf(
    { inode, from, hostBytes }: Pick<Shown, 'inode' | 'from' | 'hostBytes'>,
    skipped = 0,
  ): AsyncGenerator<Uint8Array> {
    const { view, root } = this.mount;
    const file = hostBytes > skipped ? await view.open(from as ByteString) : undefined;
    try {
      for (let at = skipped; file && at < hostBytes; at += STEP_BYTES)
        yield await readFully(file, at, Math.min(STEP_BYTES, hostBytes - at), root.pause);
    } finally {
      await file?.close();
    }
    for (let at = 0; inode?.data && at < inode.data.size; at += STEP_BYTES) {
      const bytes = new Uint8Array(Math.min(STEP_BYTES, inode.data.size - at));
      inode.data.read(at, bytes, 0, bytes.length);
      yield bytes;
      await root.pause();
    }
  }

  /** Gives a failure of the host the path that it is about. */
  readonly naming =
    (path: ByteString) =>
    (cause: unknown): never => {
      if (cause instanceof SandboxError) throw cause;
      throw new SandboxError('NOT_FOUND', `cannot read ${this.mount.display(path)}: ${messageOf(cause)}`, { cause });
    };

  /** With `isMoved`, the host's folder there has been moved, so its members are not lost. */
  async #compareMembers(
    path: ByteString,
    ours: Shown | undefined,
    hostHasFolder: boolean,
    isMoved: boolean,
    found: Difference[],
  ): Promise<void> {
    const folder = ours && isFolder(ours) ? ours : undefined;
    const theirNames = async (): Promise<ByteString[]> => (hostHasFolder ? this.namesIn(path) : []);
    const others =
      folder?.from === path
        ? (this.#based.get(path) ?? [])
        : [...(await this.namesIn(folder?.from)), ...(await theirNames())];
    const { root, view } = this.mount;
    for (const name of [...new Set([...(folder?.inode?.entries?.keys() ?? []), ...others])].sort()) {
      const member = joinPath(path, name);
      const own = this.#own(folder?.inode, name);
      if (own?.origin?.isTop || (own && root.exclusions?.hides(member, own.isDirectory))) continue;
      if (own?.origin?.movedFrom !== undefined) this.moves.push([own.origin.movedFrom, member]);
      const shown = folder && (await this.shownAt(folder, name));
      const any = hostHasFolder ? await view.entryAt(member).catch(this.naming(member)) : undefined;
      const theirs = any?.name === name ? any : undefined;
      const base = this.top.bases?.get(member);
      const hasMoved = isMoved || base?.isMoved === true;
      const isInPlace = folder?.from === path && !base?.isMoved && own?.origin?.movedFrom === undefined;
      const difference: Difference = {
        path: member,
        ours: shown,
        theirs,
        base,
        twin: any && !theirs ? joinPath(path, any.name) : undefined,
        isConflict: false,
        isImplied: !ours || (shown !== undefined && !own && !hostHasFolder),
      };
      const at = found.length;
      if (await this.#differ(difference)) {
        const losesTheirs = theirs !== undefined && !(isFolder(theirs) && isFolder(shown));
        const isSeen = hasMoved && (!base || base.isMoved);
        const isTheirsNew =
          losesTheirs &&
          (!shown || !isInPlace || isFolder(shown)) &&
          !isSeen &&
          (await this.#isNewOnHost(member, base, theirs));
        difference.isConflict =
          shown?.isConflict === true || isTheirsNew || (await this.#hasChangedSinceFork(member, theirs, shown));
        found.push(difference);
      }
      const below = found.length;
      if (isFolder(theirs) || isFolder(shown))
        await this.#compareMembers(member, shown, isFolder(theirs), hasMoved, found);
      for (let next = below; next < found.length; next++)
        difference.isConflict ||= found[next].isImplied && found[next].isConflict;
      // A folder of the host's that led only to changes which are gone.
      if (own && followsHost(own) && own.isDirectory && isInPlace && !isFolder(theirs) && found.length === below)
        found.length = at;
      await root.pause();
    }
  }

  async #differ({ path, ours, theirs, base }: Difference): Promise<boolean> {
    if (!ours || !theirs || !isSameKind(ours, theirs)) return ours !== undefined || theirs !== undefined;
    const { inode, from, hostBytes } = ours;
    // A folder that both sides have made is one folder.
    if (isFolder(theirs)) return ours.mode !== theirs.mode && (base !== undefined || inode?.origin?.mode !== undefined);
    if (from === path) return ours.mode !== theirs.mode || ours.size !== hostBytes;
    // An earlier `apply` may have stopped halfway.
    if (from !== undefined)
      return (
        ours.size !== hostBytes ||
        ours.size !== theirs.size ||
        ((await this.#digestAt(from)) ?? 0) !== (await this.#digestAt(path))
      );
    const name = nameOf(path);
    if (!hostHasChanged(base, theirs) && base?.digest !== undefined) return !isAsBase(name, inode, base);
    return ours.size !== theirs.size || !isAsBase(name, inode, { stamp: '', digest: await this.#digestAt(path) });
  }

  async #isNewOnHost(path: ByteString, base: Base | undefined, theirs: HostEntry): Promise<boolean> {
    return (
      hostHasChanged(base, theirs) &&
      (!base?.digest || isFolder(theirs) || base.digest !== (await this.#digestAt(path)))
    );
  }

  /** A fork does not see what its parent has written there, but must not write over it. */
  async #hasChangedSinceFork(
    path: ByteString,
    theirs: HostEntry | undefined,
    ours: Shown | undefined,
  ): Promise<boolean> {
    const { root, view } = this.mount;
    if (view === root) return false;
    const found = await root.entryAt(path).catch(this.naming(path));
    const live = found?.name === nameOf(path) ? found : undefined;
    if (live ? isFolder(live) && isFolder(ours) : !ours) return false;
    return (live && stampOf(live)) !== (theirs && stampOf(theirs));
  }

  /** What the kernel would find there. */
  async shownAt(folder: Pick<Shown, 'inode' | 'from'>, name: ByteString): Promise<Shown | undefined> {
    const any = this.#own(folder.inode, name);
    const inode = any && belongsOnHost(any) ? any : undefined;
    const source = inode?.origin?.movedFrom ?? (folder.from === undefined ? undefined : joinPath(folder.from, name));
    const found = source === undefined ? undefined : await this.mount.view.entryAt(source).catch(this.naming(source));
    const entry = found?.name === nameOf(source ?? '') ? found : undefined;
    const base = source === undefined ? undefined : this.top.bases?.get(source);
    if (!inode && !base) return hostsOwn(entry, source as ByteString);
    const own = inode && { ...inode.stat(), target: inode.target, inode, hostBytes: 0 };
    if (
      inode &&
      own &&
      inode.origin?.mode !== undefined &&
      !inode.data?.size &&
      (inode.isDirectory || isOnHost(inode) || !base)
    ) {
      const from = shownThrough(this.top, folder.from, name, inode);
      if (entry && isSameKind(entry, inode) && entry.target === inode.target) {
        const isTouched = inode.isDirectory || inode.origin.stamp === stampOf(entry);
        const mode = followsHost(inode) && inode.mode === inode.origin.mode ? entry.mode : inode.mode;
        return { ...(isTouched ? own : entry), inode, mode, size: entry.size, from, hostBytes: entry.size };
      }
      if (followsHost(inode) && !inode.entries?.size) return hostsOwn(entry, source as ByteString);
      return { ...own, from, isConflict: !inode.isDirectory };
    }
    if (own && inode.isDirectory) return { ...own, from: shownThrough(this.top, folder.from, name, inode) };
    const hostBytes = inode?.origin?.hostBytes;
    if (own && hostBytes !== undefined)
      return { ...own, from: source, hostBytes, isConflict: !entry || stampOf(entry) !== inode.origin?.stamp };
    if (source === undefined || base?.isMoved || !hostHasChanged(base, entry)) return own;
    const digest = entry && !isFolder(entry) && (inode || base?.digest) ? await this.#digestAt(source) : undefined;
    const verdict = verdictOn(name, inode, base, entry, digest);
    if (verdict === 'host' && !base?.isContested) return hostsOwn(entry, source);
    return own && { ...own, isConflict: verdict !== 'sandbox' };
  }

  #own(folder: Inode | undefined, name: ByteString): Inode | undefined {
    const ino = folder?.entries?.get(name);
    return ino === undefined ? undefined : this.volume.get(ino);
  }

  async namesIn(path: ByteString | undefined): Promise<ByteString[]> {
    return path === undefined ? [] : ((await this.mount.view.namesIn(path).catch(this.naming(path)))?.names ?? []);
  }

  async #digestAt(path: ByteString): Promise<string | undefined> {
    const { view, root } = this.mount;
    return (await versionAt(view, root, path, 0).catch(this.naming(path))).digest || undefined;
  }
}

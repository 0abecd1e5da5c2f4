import type { ByteString } from '../../base/bytes.ts';
import type { Errno } from '../../base/errno.ts';
import { type Inode, S_IFDIR, S_IFMT } from '../../fs/inode.ts';
import { folded, type HostEntry, joinPath, shownThrough } from '../../fs/mounted.ts';
import type { Volume } from '../../fs/volume.ts';
import type { Found, MountSpec } from './messages.ts';

/** The cache is emptied when it has this many names. */
const MAX_KNOWN_NAMES = 32_768;
/** Above the volume's own numbers. */
const FIRST_NUMBER = 2 ** 48;

/** Bytes at an offset, bytes at the end, or with none a new size. */
export interface Edit {
  readonly offset: number | undefined;
  readonly parts?: readonly Uint8Array[];
}

/** What the host last said of one name. */
export interface Known {
  readonly found: Found;
  epoch: number;
  /** The cached inode that stands for it, if there is one. */
  ino: number;
  /** For a name that both sides have changed. */
  digest?: string;
  isConflict?: boolean;
}

/** What the host last said of the folder that shows through one of the sandbox's. */
export class KnownFolder {
  readonly known = new Map<ByteString, Known>();
  /** The known names that are no member's own, by their folded form. */
  readonly unspelt = new Map<string, ByteString[]>();
  /** Sorted. */
  names: ByteString[] | undefined;
  listedAt = -1;
  isExact = false;
  /** How often a name has been asked for in the epoch of the last. */
  misses = 0;
  missedAt = -1;
  path: ByteString | undefined;
  /** The view's count of moves when `path` was worked out. */
  moves = -1;

  expire(): void {
    for (const known of this.known.values()) known.epoch = -1;
    this.listedAt = -1;
  }

  /** Where a name is in `names`, or would be. */
  positionOf(name: ByteString): number {
    const names = this.names ?? [];
    let low = 0;
    for (let high = names.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if (names[middle] < name) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

function numberFor(text: string): number {
  let low = 0x811c9dc5;
  let high = 0;
  for (let at = 0; at < text.length; at++) {
    low = Math.imul(low ^ text.charCodeAt(at), 0x01000193);
    high = Math.imul(high ^ (low >>> 13), 0x5bd1e995);
  }
  return FIRST_NUMBER + (high >>> 16) * 2 ** 32 + (low >>> 0);
}

export const entryIn = (found: Found, name: ByteString): HostEntry | undefined =>
  typeof found === 'object' && found.name === name ? found : undefined;

/** The cache of one mount: what the host has said, and the inodes that show it. */
export class HostView {
  /** For each inode, the edits that the host has yet to answer. Until then the kernel knows it best. */
  readonly unanswered = new Map<number, Edit[]>();
  readonly #folders = new Map<number, KnownFolder>();
  #moves = 0;
  #knownNames = 0;

  constructor(
    readonly volume: Volume,
    readonly spec: MountSpec,
    readonly deterministic: boolean,
  ) {}

  get top(): Inode {
    return this.volume.get(this.spec.ino);
  }

  of(folder: Inode): KnownFolder {
    let state = this.#folders.get(folder.ino);
    if (state?.moves === this.#moves) return state;
    // From the top down, as a tree may be deeper than the stack.
    const chain = [folder];
    for (let at = folder; at.nlink > 0 && !at.origin?.isTop; ) {
      // A cached member that was hidden outlasts its folder, and then shows nothing.
      const parent: Inode | undefined = this.volume.get(at.parent);
      if (!parent) this.#folders.delete(at.parent);
      if (!parent || this.#folders.get(parent.ino)?.moves === this.#moves) break;
      chain.push(parent);
      at = parent;
    }
    for (const at of chain.reverse()) {
      const shown = this.#folders.get(at.parent)?.path;
      const path = at.origin?.isTop ? '' : at.nlink > 0 ? shownThrough(this.top, shown, at.name, at) : undefined;
      state = this.#folders.get(at.ino) ?? new KnownFolder();
      if (state.path !== path && !this.spec.writable) state.expire();
      this.#folders.set(at.ino, Object.assign(state, { path, moves: this.#moves }));
    }
    return state as KnownFolder;
  }

  /** A folder has moved or gone, so the paths below it must be worked out again. */
  moved(): void {
    this.#moves++;
  }

  /** The host path of a folder's member, unless nothing of the host's shows there. */
  pathAt(folder: Inode, name: ByteString): ByteString | undefined {
    const { path } = this.of(folder);
    return path === undefined ? undefined : joinPath(path, name);
  }

  /** Where the host has what an inode shows. */
  pathOf(inode: Inode): ByteString | undefined {
    if (inode.isDirectory) return this.of(inode).path;
    const folder: Inode | undefined = this.volume.get(inode.parent);
    return inode.origin?.movedFrom ?? (folder && this.pathAt(folder, inode.name));
  }

  ownMember(folder: Inode, name: ByteString): Inode | undefined {
    const ino = folder.entries?.get(name);
    return ino === undefined ? undefined : this.volume.get(ino);
  }

  /** Takes away one of the sandbox's own names, so that the host's shows. */
  drop(folder: Inode, name: ByteString, ours: Inode): void {
    const own = this.volume.edit(ours);
    this.volume.setEntry(folder, name, 0);
    own.nlink = own.isDirectory ? 0 : own.nlink - 1;
    if (own.isDirectory) this.moved();
    this.volume.collect(own);
  }

  knownAt(folder: Inode, name: ByteString): Known | undefined {
    return this.of(folder).known.get(name);
  }

  /** The inode that shows the host's member. There must be one. */
  inodeFor(folder: Inode, known: Known): Inode {
    const present = this.volume.cached.get(known.ino);
    if (present?.nlink) return present;
    const entry = known.found as HostEntry;
    const { mount, writable } = this.spec;
    const inode = this.volume.cache(entry.mode, this.volume.ownerId, entry.mtime);
    // Only on a writable mount does the host's file move with the sandbox's, and change with its hard links.
    const id = this.deterministic ? '' : entry.id;
    const number = numberFor(`${mount} ${id} ${writable && id ? '' : this.pathAt(folder, entry.name)}`);
    inode.origin = { mount, number };
    inode.parent = folder.ino;
    inode.name = entry.name;
    known.ino = inode.ino;
    return this.describe(inode, entry);
  }

  /** Gives an inode the host's attributes. */
  describe(inode: Inode, { mode, size, mtime, ctime, target }: HostEntry): Inode {
    if (this.unanswered.has(inode.ino)) return inode;
    const { mount, number } = inode.origin as NonNullable<Inode['origin']>;
    inode.origin = inode.data ? { mount, number, mode, hostBytes: size } : { mount, number, mode };
    inode.mode = mode;
    inode.atime = inode.mtime = mtime;
    inode.ctime = ctime;
    inode.target = target;
    return inode;
  }

  /** Takes in an answer. What was cached for the name stays the same inode for as long as it is the same file. */
  record(folder: Inode, name: ByteString, found: Found, epoch: number): Known {
    if (typeof found === 'object' && found.name !== name) this.record(folder, found.name, found, epoch);
    const state = this.of(folder);
    const before = state.known.get(name);
    const entry = entryIn(found, name);
    const known: Known = { found, epoch, ino: 0 };
    const inode = before && this.volume.cached.get(before.ino);
    if (inode?.nlink && entry && isSameFile(inode, before?.found, entry)) known.ino = this.describe(inode, entry).ino;
    else if (inode) this.orphan(inode);
    state.known.set(name, known);
    if (!entry && this.spec.writable)
      state.unspelt.set(folded(name), [...new Set(state.unspelt.get(folded(name))).add(name)]);
    if (!before) this.#knownNames++;
    return known;
  }

  /** The same, for a name that the sandbox itself has made or removed on the host. */
  recordChange(folder: Inode, name: ByteString, entry: HostEntry | undefined, epoch: number): Known {
    const state = this.of(folder);
    const spelt = entry?.name ?? name;
    const at = state.positionOf(spelt);
    if (!entry && state.names?.[at] === spelt) state.names.splice(at, 1);
    else if (entry && state.names?.[at] !== spelt) state.names?.splice(at, 0, spelt);
    // On a disk that ignores case, this may be another spelling of a name that was missing, or led here.
    for (const other of state.unspelt.get(folded(spelt)) ?? []) if (other !== spelt) state.known.delete(other);
    state.unspelt.delete(folded(spelt));
    return this.record(folder, spelt, entry, epoch);
  }

  /** Takes a cached inode's name away, and those of all below it. Whoever holds one goes on using it. */
  orphan(top: Inode): void {
    const inodes = [top];
    for (const inode of inodes) {
      for (const { ino } of this.#folders.get(inode.ino)?.known.values() ?? []) {
        const member = this.volume.cached.get(ino);
        if (member) inodes.push(member);
      }
      this.#folders.delete(inode.ino);
      inode.nlink = 0;
      this.volume.collect(inode);
    }
  }

  /** Frees all that nothing holds, once there is too much. */
  sweep(): void {
    if (this.#knownNames < MAX_KNOWN_NAMES) return;
    const { volume } = this;
    const { cached } = volume;
    const ours = [...cached.values()].filter(({ origin }) => origin?.mount === this.spec.mount);
    const kept = new Set<number>();
    for (const inode of ours)
      if (volume.isHeld(inode))
        for (let at: Inode | undefined = inode; at && !kept.has(at.ino); at = cached.get(at.parent)) kept.add(at.ino);
    for (const { ino } of ours) if (!kept.has(ino)) cached.delete(ino);
    for (const [ino, state] of this.#folders) {
      state.unspelt.clear();
      if (!volume.get(ino)) this.#folders.delete(ino);
      else for (const [name, known] of state.known) if (!kept.has(known.ino)) state.known.delete(name);
    }
    this.#knownNames = 0;
  }

  /** Notes that a folder which was the sandbox's own is now cached, so that it stays the same for whoever holds it. */
  adopt(folder: Inode): void {
    this.of(this.volume.get(folder.parent)).known.set(folder.name, { found: undefined, epoch: -1, ino: folder.ino });
  }
}

const isSameFile = (inode: Inode, before: HostEntry | Errno | undefined, entry: HostEntry): boolean =>
  inode.type === (entry.mode & S_IFMT) && (inode.type === S_IFDIR || (before as HostEntry).id === entry.id);

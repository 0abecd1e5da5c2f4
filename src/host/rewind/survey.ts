import type { ByteString } from '../../base/bytes.ts';
import { inSlices, type Steps } from '../../base/slices.ts';
import { CHUNK_BYTES, FileData } from '../../fs/file-data.ts';
import type { Inode } from '../../fs/inode.ts';
import { folderOf, nameOf } from '../../fs/mounted.ts';
import { digestOf, MAX_DIGESTED_BYTES } from '../../fs/versions.ts';
import { ROOT_INO } from '../../fs/volume.ts';
import type { EventLoop } from '../../platform/types.ts';
import type { Comparison } from '../mounts/differences.ts';
import { isFile, isFolder } from '../mounts/host-root.ts';
import { isBelow } from '../mounts/review.ts';
import { Slicer } from '../mounts/slicer.ts';
import type { Item, Tree } from './tree.ts';

/** An absolute path at which two trees differ. */
export interface Change {
  readonly path: ByteString;
  readonly before: Item | undefined;
  readonly after: Item | undefined;
}

const [left, right] = [new Uint8Array(CHUNK_BYTES), new Uint8Array(CHUNK_BYTES)];

function* haveSameBytes(a: FileData, b: FileData): Steps<boolean> {
  if (a.size !== b.size) return false;
  for (const index of new Set([...a.chunkIndexes(), ...b.chunkIndexes()])) {
    const [ours, theirs] = [a.piece(index)?.[1], b.piece(index)?.[1]];
    if (ours?.buffer === theirs?.buffer && ours?.byteOffset === theirs?.byteOffset && ours?.length === theirs?.length)
      continue;
    const count = a.read(index * CHUNK_BYTES, left, 0, CHUNK_BYTES);
    b.read(index * CHUNK_BYTES, right, 0, count);
    for (let at = 0; at < count; at++) if (left[at] !== right[at]) return false;
    yield;
  }
  return true;
}

/** The inodes that differ, and the folders that lead to them or to a mount. */
function dirtyIn(before: Tree, after: Tree): Set<number> {
  const differing = before.volume.differingFrom(after.volume);
  const [first, second] = [before, after].map(({ volume, comparisons }) => {
    const dirty = new Set<number>([ROOT_INO]);
    const mark = (inode: Inode): void => {
      for (let at: Inode | undefined = inode; at && !dirty.has(at.ino); at = volume.get(at.parent)) dirty.add(at.ino);
    };
    for (const { top } of comparisons.values()) mark(top);
    let hasLinks = false;
    for (const ino of differing) {
      const inode: Inode | undefined = volume.get(ino);
      if (!inode) continue;
      mark(inode);
      // A file knows only the last name that it was given.
      hasLinks ||=
        !inode.isDirectory && (inode.nlink > 1 || volume.get(inode.parent)?.entries?.get(inode.name) !== ino);
    }
    for (const folder of hasLinks ? volume.inodes() : [])
      for (const ino of folder.entries?.values() ?? []) if (differing.has(ino)) mark(folder);
    return dirty;
  });
  return new Set([...first, ...second]);
}

/** By host folder, the names on the way to what the sandbox has written to the host, hidden or shown again. */
function touchedIn(before: Comparison, after: Comparison): Map<ByteString, Set<ByteString>> {
  const paths = [...(before.mount.trail?.changed ?? [])];
  const [ours, theirs] = [before.top.bases, after.top.bases];
  for (const path of ours === theirs ? [] : new Set([...(ours?.keys() ?? []), ...(theirs?.keys() ?? [])]))
    if (ours?.get(path) !== theirs?.get(path)) paths.push(path);
  const names = new Map<ByteString, Set<ByteString>>();
  for (const path of paths)
    for (let at = path; at !== ''; at = folderOf(at))
      names.set(folderOf(at), (names.get(folderOf(at)) ?? new Set<ByteString>()).add(nameOf(at)));
  return names;
}

/** Finds what differs between a checkpoint's tree and a later one. It visits only the folders that lead to a change. */
export class Survey {
  readonly #dirty: Set<number>;
  readonly #touched = new Map<Comparison | undefined, Map<ByteString, Set<ByteString>>>();
  readonly #slicer: Slicer;

  constructor(
    readonly before: Tree,
    readonly after: Tree,
    readonly loop: EventLoop,
  ) {
    this.#dirty = dirtyIn(before, after);
    this.#slicer = new Slicer(loop);
    for (const [ino, comparison] of before.comparisons)
      this.#touched.set(comparison, touchedIn(comparison, after.comparisons.get(ino) as Comparison));
  }

  /** At and below `top`. A folder that was deleted stands for its members, unless `isWhole`. */
  async changes(top: ByteString, isWhole: boolean): Promise<Change[]> {
    const found: Change[] = [];
    const pending: Change[] = [{ path: '/', before: this.before.root, after: this.after.root }];
    this.#slicer.begin();
    for (let next = pending.pop(); next; next = pending.pop()) {
      const { path } = next;
      if (isBelow(path, top) && (await this.#differ(next))) found.push(next);
      const before =
        next.before && isFolder(next.before) && (next.after || isWhole)
          ? await this.before.opened(next.before)
          : undefined;
      const after = next.after && isFolder(next.after) ? await this.after.opened(next.after) : undefined;
      for (const name of await this.#namesToVisit(before, after)) {
        const member = `${path === '/' ? '' : path}/${name}`;
        if (!isBelow(member, top) && !isBelow(top, member)) continue;
        pending.push({
          path: member,
          before: before && (await this.before.member(before, name)),
          after: after && (await this.after.member(after, name)),
        });
        await this.#slicer.pause();
      }
    }
    return found;
  }

  async #namesToVisit(before: Item | undefined, after: Item | undefined): Promise<Set<ByteString>> {
    const [ours, theirs] = [before?.inode?.entries, after?.inode?.entries];
    const names = [...(ours?.keys() ?? []), ...(theirs?.keys() ?? [])];
    if (!before || !after || !showSameHost(before, after))
      return new Set([
        ...names,
        ...(before ? await this.before.hostNames(before) : []),
        ...(after ? await this.after.hostNames(after) : []),
      ]);
    const touched = before.from === undefined ? undefined : this.#touched.get(before.comparison)?.get(before.from);
    const mayDiffer = (name: ByteString): boolean =>
      ours?.get(name) !== theirs?.get(name) || this.#dirty.has(ours?.get(name) as number);
    return new Set([...names.filter(mayDiffer), ...(touched ?? [])]);
  }

  async #differ({ path, before, after }: Change): Promise<boolean> {
    if (!before || !after) return before !== after;
    const [ours, theirs] = [before.inode, after.inode];
    if (before.mode !== after.mode || before.target !== after.target) return true;
    if (ours && theirs && (ours.uid !== theirs.uid || ours.gid !== theirs.gid || ours.rdev !== theirs.rdev))
      return true;
    if (!isFile(before)) return false;
    if (ours?.source || theirs?.source) {
      // Loading a file leaves its time.
      const isOneFile =
        ours?.ino === theirs?.ino && before.mtime.sec === after.mtime.sec && before.mtime.nsec === after.mtime.nsec;
      if (isOneFile || ours?.source?.key === theirs?.source?.key) return false;
    }
    const trail = before.comparison?.mount.trail;
    const isRewritten = before.from !== undefined && trail?.changed.has(before.from);
    if (
      before.hostBytes === after.hostBytes &&
      (before.hostBytes === 0 || (showSameHost(before, after) && !isRewritten))
    )
      return !(await this.#areAlike(path, await this.before.dataOf(ours), await this.after.dataOf(theirs)));
    if (before.from !== undefined && trail?.view.hasLost(before.from)) return true;
    if (before.size !== after.size && nameOf(path) !== 'index' && !ours?.source && !theirs?.source) return true;
    const [old, fresh] = [await this.before.bytesOf(before), await this.after.bytesOf(after)];
    return !(await this.#areAlike(path, FileData.of(old), FileData.of(fresh)));
  }

  /** As in a mount, a git index in which only git's cache is new has not changed. */
  async #areAlike(path: ByteString, a: FileData, b: FileData): Promise<boolean> {
    if (await inSlices(this.loop, haveSameBytes(a, b))) return true;
    if (nameOf(path) !== 'index' || Math.max(a.size, b.size) > MAX_DIGESTED_BYTES) return false;
    const [first, second] = [a, b].map((data) => digestOf('index', 0, data.toBytes()));
    return first === second && first.startsWith('git');
  }
}

/** Whether the same path of the host's shows through both, or none does. */
const showSameHost = (a: Item, b: Item): boolean =>
  a.from === b.from && (a.from === undefined || a.comparison?.mount.spec.ino === b.comparison?.mount.spec.ino);

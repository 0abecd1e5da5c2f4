import type { ByteString } from '../base/bytes.ts';
import { EFBIG, ENOSPC, type Errno } from '../base/errno.ts';
import { USER_ID } from './credentials.ts';
import { CHUNK_BYTES, type FileData, MAX_FILE_BYTES } from './file-data.ts';
import { Inode, type Timestamp } from './inode.ts';
import {
  applyRecord,
  blankInode,
  Changes,
  describeWhole,
  type InodeRecord,
  type Journal,
  putEntry,
  type Usage,
} from './journal.ts';
import { BYTES_PER_RECORD, inParts, JOURNAL_BYTES, type JournalParts } from './journal-parts.ts';
import type { Base } from './mounted.ts';

export const ROOT_INO = 2;
/** Lower numbers belong to the system image. */
export const FIRST_USER_INO = 2 ** 24;
const MAX_SHARED_LAYERS = 6;
/** The owner of inodes that only mirror the host's. */
const CACHE = {};

/** Null hides an inode of an older layer, or of the image. */
type Layer = Map<number, Inode | null>;

/**
 * A table of inodes over a system image. It copies shared inodes on write, counts what is stored and, once asked to,
 * records its changes.
 */
export class Volume {
  usage: Usage = { bytes: 0, files: 0 };
  limits: Readonly<Usage> = { bytes: Infinity, files: Infinity };
  /** Who owns the files that the host supplies. */
  ownerId = USER_ID;
  #own: Layer = new Map();
  #ownerToken: object = {};
  /** Frozen by forks, newest first. */
  #shared: Layer[] = [];
  #nextIno = FIRST_USER_INO;
  #changes: Map<number, Changes> | undefined;
  #removed: number[] = [];
  #writtenBytes = 0;
  /** What the host has said of its mounted files. It is not counted, recorded or forked. */
  readonly cached = new Map<number, Inode>();
  /** How many open files and working directories keep each inode alive. */
  readonly #holds = new Map<number, number>();
  /** In a volume that follows another: the inodes with no name that are held over there. */
  #orphans = new Set<number>();
  /** The numbers of the copies of the image's inodes, for those who still have the originals. */
  readonly #successors = new Map<number, number>();

  constructor(readonly system: Map<number, Inode>) {}

  get nextIno(): number {
    return this.#nextIno;
  }

  get root(): Inode {
    return this.get(ROOT_INO);
  }

  get(ino: number): Inode {
    return this.#find(ino) as Inode;
  }

  /** The present version of an inode, which may have been copied since it was looked up. */
  current(inode: Inode): Inode {
    return inode.owner === this.#ownerToken || inode.virtual ? inode : this.get(this.#numberOf(inode));
  }

  /** The version of an inode that may be changed. Contents and entries change only through the methods below. */
  edit(inode: Inode): Inode {
    if (inode.virtual) return inode;
    let own = this.current(inode);
    if (own.owner === CACHE) return own;
    if (own.owner !== this.#ownerToken) own = this.#adopt(own.clone());
    if (this.#changes && !this.#changes.has(own.ino)) this.#changes.set(own.ino, new Changes(own, false));
    return own;
  }

  hasRoomFor(files: number, bytes: number): boolean {
    const { usage, limits } = this;
    return (files <= 0 || usage.files + files <= limits.files) && (bytes <= 0 || usage.bytes + bytes <= limits.bytes);
  }

  create(mode: number, uid: number, time: Timestamp, target: ByteString = '', ino = this.#nextIno++): Inode {
    const inode = this.#adopt(new Inode(ino, mode, uid, time));
    inode.target = target;
    this.usage.bytes += target.length;
    this.#changes?.set(inode.ino, new Changes(inode, true));
    return inode;
  }

  /** Makes a copy of the image's inode that takes its place for whoever holds it. It has no name or members yet. */
  supersede(original: Inode): Inode {
    const { ino, gid, nlink, name, rdev, atime, ctime, data } = original;
    const copy = this.create(original.mode, original.uid, original.mtime, original.target);
    Object.assign(copy, { gid, nlink, name, rdev, atime, ctime, formerIno: ino });
    if (data) this.replaceContents(copy, data.clone());
    const holds = this.#holds.get(ino);
    this.#holds.delete(ino);
    if (holds) this.#holds.set(copy.ino, holds);
    if (nlink === 0) this.#remove(ino);
    // So that `current` does not take it for the present version.
    if (original.owner === this.#ownerToken) original.owner = {};
    this.#successors.set(ino, copy.ino);
    return copy;
  }

  cache(mode: number, uid: number, time: Timestamp): Inode {
    return this.#cache(new Inode(this.#nextIno++, mode, uid, time));
  }

  isCached(inode: Inode): boolean {
    return inode.owner === CACHE;
  }

  /** Makes a cached inode one of the volume's own. */
  promote(inode: Inode): void {
    this.cached.delete(inode.ino);
    this.#adopt(inode);
    this.usage.bytes += inode.storedBytes;
    this.#changes?.set(inode.ino, new Changes(inode, true));
  }

  /** The reverse, for a folder that has no members of its own. */
  demote(folder: Inode): void {
    const own = this.edit(folder);
    this.#remove(own.ino);
    this.#cache(own);
  }

  setBase(top: Inode, path: ByteString, base: Base | undefined): void {
    if (!base && !this.current(top).bases?.has(path)) return;
    const own = this.edit(top);
    if (base) own.bases = (own.bases ?? new Map()).set(path, base);
    else own.bases?.delete(path);
    this.#changes?.get(own.ino)?.rebased(path);
  }

  /** Puts a name in the next journal although it leads to nothing here, as when it hides the host's file. */
  mention(directory: Inode, name: ByteString): void {
    this.#changes?.get(this.edit(directory).ino)?.mentioned(name);
  }

  /** Points a name at `ino`, or with zero removes it. */
  setEntry(directory: Inode, name: ByteString, ino: number): void {
    const own = this.edit(directory);
    const before = own.entries?.get(name) ?? 0;
    putEntry(own, name, ino);
    this.usage.files += Number(ino >= FIRST_USER_INO) - Number(before >= FIRST_USER_INO);
    this.#changes?.get(own.ino)?.renamed(name, before, ino);
  }

  /** Returns how much was written: less than `count` if that is all that fits. */
  write(file: Inode, offset: number, source: Uint8Array, at: number, count: number): number | Errno {
    if (offset + count > MAX_FILE_BYTES) return EFBIG;
    const data = this.edit(file).data as FileData;
    const before = data.storedBytes;
    let fitting = count;
    while (fitting > 0 && !this.hasRoomFor(0, data.storedBytesAfter(offset, fitting) - before)) fitting >>= 1;
    if (fitting === 0) return count === 0 ? 0 : ENOSPC;
    data.write(offset, source, at, fitting);
    this.usage.bytes += data.storedBytes - before;
    this.#writtenBytes += fitting;
    this.#changes?.get(file.ino)?.wrote(offset, fitting);
    return fitting;
  }

  resize(file: Inode, size: number): Errno | 0 {
    if (size > MAX_FILE_BYTES) return EFBIG;
    const own = this.edit(file);
    const data = own.data as FileData;
    const before = data.storedBytes;
    if (!this.hasRoomFor(0, data.storedBytesAfter(size, 0) - before)) return ENOSPC;
    data.resize(size);
    if (size === 0) own.source = undefined;
    this.usage.bytes += data.storedBytes - before;
    this.#changes?.get(file.ino)?.resized(size);
    return 0;
  }

  /** Gives a file new contents, without copying them. */
  replaceContents(file: Inode, data: FileData): Errno | 0 {
    if (!this.hasRoomFor(0, data.storedBytes - this.current(file).storedBytes)) return ENOSPC;
    this.resize(file, 0);
    this.edit(file).data = data;
    this.usage.bytes += data.storedBytes;
    const changes = this.#changes?.get(file.ino);
    if (changes) for (const index of data.chunkIndexes()) changes.wrote(index * CHUNK_BYTES, 1);
    return 0;
  }

  hold(inode: Inode): void {
    const ino = this.#numberOf(inode);
    if (canVanish(inode)) this.#holds.set(ino, (this.#holds.get(ino) ?? 0) + 1);
  }

  isHeld(inode: Inode): boolean {
    return this.#holds.has(inode.ino);
  }

  release(inode: Inode): void {
    if (!canVanish(inode)) return;
    const ino = this.#numberOf(inode);
    const holds = (this.#holds.get(ino) as number) - 1;
    if (holds > 0) this.#holds.set(ino, holds);
    else {
      this.#holds.delete(ino);
      this.collect(this.current(inode));
    }
  }

  /** Frees an inode if it has no name and nothing holds it. */
  collect(inode: Inode): void {
    if (inode.nlink > 0 || this.#holds.has(inode.ino)) return;
    if (inode.owner === CACHE) this.cached.delete(inode.ino);
    else {
      if (inode.ino >= FIRST_USER_INO) this.usage.bytes -= inode.storedBytes;
      this.#remove(inode.ino);
    }
  }

  /**
   * An independent volume with the same files. Both share every inode until one of them changes it. Over another image,
   * it has only the sandbox's own inodes, which `layOver` joins up.
   */
  fork(system = this.system): Volume {
    const copy = this.forkWithOrphans(system);
    copy.dropOrphans();
    return copy;
  }

  /** For a copy that has the processes too, and so the files with no name that those keep open. */
  forkWithOrphans(system = this.system): Volume {
    this.#freeze();
    const copy = new Volume(system);
    const ownOf = (layer: Layer): Layer => new Map([...layer].filter(([ino]) => ino >= FIRST_USER_INO));
    copy.#shared = system === this.system ? this.#shared : this.#shared.map(ownOf);
    copy.#nextIno = this.#nextIno;
    copy.ownerId = this.ownerId;
    copy.usage = { ...this.usage };
    for (const ino of [...this.#holds.keys(), ...this.#orphans])
      if (copy.#find(ino)?.nlink === 0) copy.#orphans.add(ino);
    return copy;
  }

  /** Drops its files for those of another volume over the same image. It must follow one, and have nothing open. */
  become(other: Volume): void {
    const copy = other.forkWithOrphans();
    this.#own = new Map();
    this.#ownerToken = {};
    this.#shared = copy.#shared;
    this.#nextIno = copy.#nextIno;
    this.usage = copy.usage;
    this.#orphans = copy.#orphans;
  }

  /** The numbers at which two volumes over one image may differ. The layers that they share are not looked at. */
  differingFrom(other: Volume): Set<number> {
    const [ours, theirs] = [this, other].map((volume) => [volume.#own, ...volume.#shared]);
    const numbers = new Set<number>();
    for (const layer of [...ours, ...theirs])
      if (!ours.includes(layer) || !theirs.includes(layer))
        for (const ino of layer.keys()) if (this.#find(ino) !== other.#find(ino)) numbers.add(ino);
    return numbers;
  }

  recordChanges(): void {
    this.#changes ??= new Map();
  }

  get hasChanges(): boolean {
    return this.#changes !== undefined && this.#changes.size + this.#removed.length > 0;
  }

  /** Whether the next journal is as heavy as one should be. */
  get hasManyChanges(): boolean {
    const records = (this.#changes?.size ?? 0) + this.#removed.length;
    return records > 0 && this.#writtenBytes + records * BYTES_PER_RECORD > JOURNAL_BYTES;
  }

  /** What has changed since the last call, if anything has. */
  takeJournal(): Journal | undefined {
    if (!this.#changes || !this.hasChanges) return undefined;
    const views: Uint8Array[] = [];
    const changed = [...this.#changes].map(([ino, changes]) => changes.describe(this.get(ino), views));
    const contents = views.map((bytes) => bytes.slice());
    const journal = { removed: this.#removed, changed, contents, nextIno: this.#nextIno };
    this.#changes = new Map();
    this.#removed = [];
    this.#writtenBytes = 0;
    return journal;
  }

  /** As `takeJournal`, for a volume that will not change again. */
  lastJournals(): JournalParts {
    const rest = { removed: this.#removed, nextIno: this.#nextIno };
    return inParts(this.#changes ?? [], ([ino, changes], contents) => changes.describe(this.get(ino), contents), rest);
  }

  /** The journals that take a new volume to this one's state as of the first. */
  *wholeJournals(withOrphans = false): JournalParts {
    const copy = withOrphans ? this.forkWithOrphans() : this.fork();
    const describe = (inode: Inode, contents: Uint8Array[]): InodeRecord =>
      describeWhole(inode, this.system.get(inode.ino), contents);
    return yield* inParts(copy.inodes(), describe, { removed: [], nextIno: copy.#nextIno });
  }

  /** All that differ from the system image's. */
  *inodes(): Generator<Inode, void, void> {
    for (const layer of [this.#own, ...this.#shared])
      for (const [ino, inode] of layer) if (inode && this.#find(ino) === inode) yield inode;
  }

  /** The files with no name that a copy has for the sake of its processes. */
  get orphans(): Inode[] {
    return [...this.#orphans].map((ino) => this.get(ino));
  }

  /** For a new inode that will have no name. */
  orphan(inode: Inode): void {
    inode.nlink = 0;
    this.#orphans.add(inode.ino);
  }

  /** Frees the files that were kept alive by processes which are gone. */
  dropOrphans(): void {
    for (const ino of [...this.#orphans]) this.collect(this.get(ino));
  }

  /** What `usage` must be, counted afresh. */
  recount(): Usage {
    const usage = { bytes: 0, files: 0 };
    for (const inode of this.inodes()) this.#count(usage, inode, 1);
    return usage;
  }

  /** Follows another volume, which is no change to record. The journal's bytes become part of this one. */
  apply({ removed, changed, contents, nextIno }: Journal): void {
    const recording = this.#changes;
    this.#changes = undefined;
    let used = 0;
    const nextBytes = (): Uint8Array => contents[used++];
    for (const ino of removed) {
      const known = this.#find(ino);
      if (known) this.#count(this.usage, known, -1);
      this.#forget(ino);
    }
    for (const change of changed) {
      const known = this.#find(change.ino);
      // /proc is the image's own object, which all sandboxes share.
      if (known?.virtual) continue;
      // The image's other inodes change only as they are removed, and may not have been loaded here.
      if (!known && change.ino < FIRST_USER_INO) continue;
      if (known) this.#count(this.usage, known, -1);
      const inode = known ? this.edit(known) : this.#adopt(blankInode(change));
      applyRecord(inode, change, nextBytes);
      this.#count(this.usage, inode, 1);
      if (inode.nlink === 0) this.#orphans.add(inode.ino);
    }
    this.#nextIno = nextIno;
    this.#changes = recording;
  }

  #count(usage: Usage, inode: Inode, sign: number): void {
    if (inode.ino >= FIRST_USER_INO) usage.bytes += sign * inode.storedBytes;
    const { entries } = inode;
    if (!entries) return;
    usage.files += sign * entries.size;
    // The image's names count for nothing, so removing them makes no room.
    for (const [name, ino] of this.system.get(inode.ino)?.entries ?? [])
      if (entries.get(name) === ino) usage.files -= sign;
  }

  #numberOf({ ino }: Inode): number {
    return ino < FIRST_USER_INO && this.#successors.size > 0 ? (this.#successors.get(ino) ?? ino) : ino;
  }

  #find(ino: number): Inode | undefined {
    let inode = this.#own.get(ino);
    for (let at = 0; inode === undefined && at < this.#shared.length; at++) inode = this.#shared[at].get(ino);
    return inode ?? (inode === undefined && ino < FIRST_USER_INO ? this.system.get(ino) : this.cached.get(ino));
  }

  #adopt(inode: Inode): Inode {
    inode.owner = this.#ownerToken;
    this.#own.set(inode.ino, inode);
    return inode;
  }

  #cache(inode: Inode): Inode {
    inode.owner = CACHE;
    this.cached.set(inode.ino, inode);
    return inode;
  }

  #remove(ino: number): void {
    this.#forget(ino);
    if (this.#changes && !this.#changes.get(ino)?.isNew) this.#removed.push(ino);
    this.#changes?.delete(ino);
  }

  #forget(ino: number): void {
    this.#orphans.delete(ino);
    if (ino < FIRST_USER_INO || this.#shared.some((layer) => layer.has(ino))) this.#own.set(ino, null);
    else this.#own.delete(ino);
  }

  #freeze(): void {
    if (this.#own.size === 0) return;
    const layers = [this.#own, ...this.#shared];
    // The oldest layer is usually the largest, so it is left alone while the others are smaller.
    const newer = layers.length > MAX_SHARED_LAYERS ? merge(layers.slice(0, -1)) : undefined;
    const oldest = layers[layers.length - 1];
    if (!newer) this.#shared = layers;
    else this.#shared = newer.size < oldest.size ? [newer, oldest] : [withoutHidden(merge([newer, oldest]))];
    this.#own = new Map();
    this.#ownerToken = {};
  }
}

const canVanish = (inode: Inode): boolean => !inode.virtual && inode.ino !== ROOT_INO;
const merge = (newestFirst: readonly Layer[]): Layer =>
  new Map(newestFirst.toReversed().flatMap((layer) => [...layer]));
const withoutHidden = (layer: Layer): Layer =>
  new Map([...layer].filter(([ino, inode]) => inode !== null || ino < FIRST_USER_INO));

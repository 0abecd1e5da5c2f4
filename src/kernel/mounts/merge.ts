import type { ByteString } from '../../base/bytes.ts';
import { ENOSPC, type Errno } from '../../base/errno.ts';
import { type Inode, S_IFLNK, S_IFMT, type Timestamp, timestampAt, USER_ID } from '../../fs/inode.ts';
import { isMountPoint, isUntouched, type MountSource, mountSourceOf, untouchedCtime } from '../../fs/mounted.ts';
import type { Volume } from '../../fs/volume.ts';
import type { Listing, MountEntry } from './messages.ts';

const isBefore = (a: Timestamp, b: Timestamp): boolean => a.sec < b.sec || (a.sec === b.sec && a.nsec < b.nsec);

/** Brings the host's changes into a mounted folder, and leaves alone what only the sandbox has. */
export class Merge {
  /** Something had to be left for later, so the host must tell of it again. */
  #incomplete = false;

  constructor(
    readonly volume: Volume,
    readonly source: MountSource,
    readonly listing: Listing,
    readonly askedAt: Timestamp,
  ) {}

  into(folder: Inode): Errno {
    const { volume, source, listing } = this;
    const added = listing.entries.filter(({ name, mode }) => mode !== 0 && !folder.entries?.has(name));
    if (!volume.hasRoomFor(added.length, 0)) return ENOSPC;
    if (listing.entries.length === 0 && source.version !== undefined) return 0;
    const own = volume.edit(folder);
    for (const entry of listing.entries) this.#merge(own, entry);
    own.source = { ...source, version: this.#incomplete ? (source.version ?? 0) : listing.version } as MountSource;
    return 0;
  }

  #merge(folder: Inode, entry: MountEntry): void {
    const ino = folder.entries?.get(entry.name);
    const local = ino === undefined ? undefined : this.volume.get(ino);
    const { authoritative } = this.listing;
    if (!local) {
      if (entry.mode !== 0 && (authoritative ? this.#yields(folder) : entry.isNew)) this.#create(folder, entry);
    } else if (isMountPoint(local)) {
      // Another mount hides it.
    } else if (local.type !== (entry.mode & S_IFMT) || local.type === S_IFLNK) {
      if (this.#remove(folder, entry.name) && entry.mode !== 0) this.#create(folder, entry);
    } else if (local.isDirectory) this.#updateFolder(local, entry);
    else this.#updateFile(local, entry);
  }

  /** Whether the host's version may replace the sandbox's. */
  #yields(inode: Inode): boolean {
    if (isUntouched(inode)) return true;
    if (!this.listing.authoritative || !(inode.data || inode.entries || inode.type === S_IFLNK)) return false;
    const written = isBefore(inode.ctime, this.askedAt);
    this.#incomplete ||= !written;
    return written;
  }

  #updateFolder(local: Inode, entry: MountEntry): void {
    const yields = this.#yields(local);
    // A folder that the sandbox made shows the host's members too, once the host has one of that name.
    const joins = this.listing.authoritative ? yields : entry.isNew && !local.source;
    if (joins && local.source?.key !== entry.key) this.volume.edit(local).source = this.#sourceOf(entry);
    if (yields) this.#setAttributes(local, entry);
  }

  #updateFile(local: Inode, entry: MountEntry): void {
    const { volume } = this;
    const yields = this.#yields(local);
    // Whoever has its contents open goes on using them.
    if (yields && !local.source && volume.isHeld(local)) this.#incomplete ||= this.listing.authoritative;
    else if (yields || mountSourceOf(local)?.key === entry.key) {
      volume.resize(local, 0);
      volume.edit(local).source = { ...this.#sourceOf(entry), size: entry.size };
      if (yields) this.#setAttributes(local, entry);
    }
  }

  #create(folder: Inode, entry: MountEntry): void {
    const { name, mode, size, target } = entry;
    const inode = this.volume.create(mode, USER_ID, folder.mtime, target);
    inode.parent = folder.ino;
    inode.name = name;
    inode.source = inode.data ? { ...this.#sourceOf(entry), size } : this.#sourceOf(entry);
    this.#setAttributes(inode, entry);
    this.volume.setEntry(folder, name, inode.ino);
    folder.nlink += Number(inode.isDirectory);
  }

  /** A folder stays if something in it must. Returns whether the name is free. */
  #remove(folder: Inode, name: ByteString): boolean {
    const { volume } = this;
    const inode = volume.edit(volume.get(folder.entries?.get(name) as number));
    if (inode.entries) {
      if (isMountPoint(inode) || !(this.#yields(inode) || (inode.source && !this.listing.authoritative))) return false;
      for (const member of [...inode.entries.keys()]) this.#remove(inode, member);
      if (inode.entries.size > 0) return false;
    } else if (!this.#yields(inode)) return false;
    volume.setEntry(folder, name, 0);
    folder.nlink -= Number(inode.isDirectory);
    inode.nlink = inode.isDirectory ? 0 : inode.nlink - 1;
    volume.collect(inode);
    return true;
  }

  #setAttributes(inode: Inode, { mode, mtimeMs, ctimeMs }: MountEntry): void {
    const own = this.volume.edit(inode);
    own.mode = mode;
    own.atime = own.mtime = timestampAt(mtimeMs);
    own.ctime = untouchedCtime(ctimeMs);
  }

  #sourceOf({ key }: MountEntry): MountSource {
    return { kind: 'mount', key, mount: this.source.mount, writable: this.source.writable };
  }
}

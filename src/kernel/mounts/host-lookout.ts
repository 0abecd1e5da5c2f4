import type { ByteString } from '../../base/bytes.ts';
import { ENOENT, ENOTDIR, type Errno, isErrno } from '../../base/errno.ts';
import { type Inode, S_IFDIR, S_IFMT } from '../../fs/inode.ts';
import { folderOf, followsHost, type HostEntry, nameOf } from '../../fs/mounted.ts';
import { stampOf } from '../../fs/versions.ts';
import { WatchEvent } from '../events/watch-events.ts';
import type { Lookout, Watches } from '../events/watches.ts';
import type { Timer } from '../timers.ts';
import type { Found } from './messages.ts';
import type { Mount } from './mount.ts';

const PAUSE_MS = 200;
/** It waits so many times as long as a look took, so that many watches cannot keep the host busy. */
const PAUSES_PER_LOOK = 10;

/** A folder's members by name, or a file under the empty name. */
export type Sighting = Map<ByteString, HostEntry>;

const isFolder = ({ mode }: HostEntry): boolean => (mode & S_IFMT) === S_IFDIR;
const kindOf = (entry: HostEntry): number => (isFolder(entry) ? WatchEvent.isFolder : 0);
const isSameFile = (a: HostEntry, b: HostEntry): boolean => a.id === b.id && (a.mode ^ b.mode) >> 12 === 0;

/** Asks what the host has where an inode shows it. `done` gets nothing if the host cannot say. */
export function sight(
  { channel, spec }: Mount,
  path: ByteString,
  ofFolder: boolean,
  done: (seen: Sighting | undefined) => void,
): void {
  const failed = (errno: Errno): void => done(errno === ENOENT || errno === ENOTDIR ? new Map() : undefined);
  const look = (folder: ByteString, names: ByteString[], keys: ByteString[]): void =>
    void channel.send(spec.mount, 'look', [folder, names, []], (answers) => {
      if (isErrno(answers)) return failed(answers);
      const pairs = keys.map((key, at): [ByteString, Found] => [key, answers[at]]);
      done(new Map(pairs.filter((pair): pair is [ByteString, HostEntry] => typeof pair[1] === 'object')));
    });
  if (!ofFolder) look(folderOf(path), [nameOf(path)], ['']);
  else
    channel.send(spec.mount, 'list', [[path], Infinity], (listings) => {
      const listing = isErrno(listings) ? listings : listings[0];
      if (typeof listing !== 'object') return listing ? failed(listing) : done(undefined);
      const names = listing.names === '' ? [] : listing.names.split('/');
      if (names.length > 0) look(path, names, names);
      else done(new Map());
    });
}

/** Reports the host's edits to a watched inode. Not every kind of mount can tell of them, so it compares sightings. */
export class HostLookout implements Lookout {
  /** The names whose next difference is the sandbox's own doing. */
  readonly #own = new Set<ByteString>();
  #ownChanges = 0;
  #timer: Timer | undefined;
  #isStopped = false;

  constructor(
    readonly mount: Mount,
    readonly watches: Watches,
    readonly inode: Inode,
    /** Without it, the first look only notes what is there. */
    private seen?: Sighting,
  ) {
    mount.view.volume.hold(inode);
    this.#lookAfter(PAUSE_MS);
  }

  noteOwn(name: ByteString): void {
    if (!this.mount.spec.writable || (name === '' && this.inode.isDirectory)) return;
    this.#own.add(name);
    this.#ownChanges++;
  }

  stop(): void {
    this.#isStopped = true;
    this.mount.channel.kernel.timers.cancel(this.#timer);
    this.mount.view.volume.release(this.inode);
  }

  #lookAfter(milliseconds: number): void {
    const { timers, clock } = this.mount.channel.kernel;
    this.#timer = timers.add(clock.monotonic() + milliseconds, () => this.#look());
  }

  #look(): void {
    const { channel, view } = this.mount;
    const { clock } = channel.kernel;
    const inode = view.volume.current(this.inode);
    this.#timer = undefined;
    const path = inode.nlink > 0 ? view.pathOf(inode) : undefined;
    if (inode.nlink === 0) this.watches.end(inode);
    else if (path === undefined || channel.isRenaming || !(inode.isDirectory || followsHost(inode)))
      this.#lookAfter(PAUSE_MS);
    else {
      const [startedAt, ownChanges] = [clock.monotonic(), this.#ownChanges];
      sight(this.mount, path, inode.isDirectory, (seen) => {
        // What the sandbox has changed meanwhile may or may not show in it.
        if (seen && !this.#isStopped && ownChanges === this.#ownChanges && !channel.isRenaming) this.#compare(seen);
        if (!this.#isStopped) this.#lookAfter(Math.max(PAUSE_MS, PAUSES_PER_LOOK * (clock.monotonic() - startedAt)));
      });
    }
  }

  #compare(now: Sighting): void {
    const before = this.seen ?? now;
    this.seen = now;
    const names = new Set([...before.keys(), ...now.keys()]);
    const differing = [...names].filter((name) => {
      const [old, entry] = [before.get(name), now.get(name)];
      if (this.#own.has(name)) return entry && !isFolder(entry) && entry.size !== this.#sizeOf(name);
      return !old || !entry || !isSameFile(old, entry) || stampOf(old) !== stampOf(entry) || old.mode !== entry.mode;
    });
    for (const name of differing) {
      const entry = now.get(name);
      if (entry && this.#own.has(name)) before.set(name, { ...entry, size: -1 });
    }
    this.#own.clear();
    if (differing.length === 0) return;
    this.mount.channel.expire();
    if (this.inode.isDirectory) this.#reportMembers(differing, before, now);
    else this.#reportFile(before.get(''), now.get(''));
  }

  /** As the kernel knows it. If the host says otherwise, it has edited the file too. */
  #sizeOf(name: ByteString): number | undefined {
    const { view } = this.mount;
    const inode = view.volume.current(this.inode);
    return (name === '' ? inode : view.volume.cached.get(view.knownAt(inode, name)?.ino ?? 0))?.size;
  }

  #reportFile(old: HostEntry | undefined, entry: HostEntry | undefined): void {
    if (old && entry && isSameFile(old, entry)) this.#reportEdit('', old, entry);
    else {
      this.watches.tell(this.inode, WatchEvent.attributes);
      this.watches.end(this.inode);
    }
  }

  #reportMembers(names: readonly ByteString[], before: Sighting, now: Sighting): void {
    const { watches, inode } = this;
    const left = names.filter((name) => !now.has(name));
    const leftById = new Map(left.map((name) => [before.get(name)?.id, name]));
    const moved = new Set<ByteString>();
    for (const name of names) {
      const [old, entry] = [before.get(name), now.get(name)];
      if (!entry) continue;
      const from = entry.id ? leftById.get(entry.id) : undefined;
      if (old && isSameFile(old, entry)) this.#reportEdit(name, old, entry);
      // A new file can get the id of one that has been removed, but not its time.
      else if (from !== undefined && sameTime(before.get(from) as HostEntry, entry)) {
        const cookie = watches.nextCookie();
        moved.add(from);
        watches.tell(inode, WatchEvent.movedFrom | kindOf(entry), from, cookie);
        watches.tell(inode, WatchEvent.movedTo | kindOf(entry), name, cookie);
      } else {
        if (old) watches.tell(inode, WatchEvent.delete | kindOf(old), name);
        watches.tell(inode, WatchEvent.create | kindOf(entry), name);
        if (!isFolder(entry)) this.#reportEdit(name, undefined, entry);
      }
    }
    for (const name of left)
      if (!moved.has(name)) watches.tell(inode, WatchEvent.delete | kindOf(before.get(name) as HostEntry), name);
  }

  #reportEdit(name: ByteString, old: HostEntry | undefined, entry: HostEntry): void {
    const isWritten = !isFolder(entry) && !(old?.size === entry.size && sameTime(old, entry));
    const events = isWritten ? [WatchEvent.modify, WatchEvent.closeWrite] : [WatchEvent.attributes | kindOf(entry)];
    for (const event of events) this.watches.tell(this.inode, event, name);
  }
}

const sameTime = ({ mtime: a }: HostEntry, { mtime: b }: HostEntry): boolean => a.sec === b.sec && a.nsec === b.nsec;

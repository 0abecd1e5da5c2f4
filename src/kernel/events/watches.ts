import type { ByteString } from '../../base/bytes.ts';
import { O_PATH } from '../../base/constants.ts';
import { EEXIST, EINVAL, ENOMEM, type Errno } from '../../base/errno.ts';
import { Inode } from '../../fs/inode.ts';
import type { Location } from '../../fs/locate.ts';
import type { Volume } from '../../fs/volume.ts';
import type { OpenFile } from '../files/open-file.ts';
import type { MemoryAccount } from '../limits.ts';
import { checkRoom, type Fields, type Saved } from '../state/saved.ts';
import { Inotify } from './inotify.ts';
import { WatchEvent, WatchFlag } from './watch-events.ts';

const WATCH_BYTES = 512;

interface Watch {
  readonly number: number;
  mask: number;
}

/** Finds the changes that are made to an inode from outside the sandbox. */
export interface Lookout {
  /** The sandbox has changed a member, or with no name the inode itself, and that has been reported. */
  noteOwn(name: ByteString, mask: number): void;
  stop(): void;
}

interface Watched {
  readonly inode: Inode;
  readonly watches: Map<Inotify, Watch>;
  lookout?: Lookout;
}

const CHANGES = WatchEvent.all & ~(WatchEvent.access | WatchEvent.open | WatchEvent.closeRead | WatchEvent.closeWrite);
const kindOf = (inode: Inode): number => (inode.isDirectory ? WatchEvent.isFolder : 0);

/** Who watches which inode. System calls tell it what they have done. */
export class Watches {
  readonly #watched = new Map<number, Watched>();
  /** Those that have lost their last name. They end once nothing holds them. */
  readonly #doomed = new Set<Inode>();
  #lastCookie = 0;

  constructor(
    readonly volume: Volume,
    readonly memory: MemoryAccount,
  ) {}

  /** A new queue, whose watches end when it is closed. */
  open(flags: number, inode: Inode): Inotify {
    const queue = new Inotify(flags, inode, this.memory);
    queue.whenClosed(() => {
      for (const number of queue.watched.keys()) this.#drop(queue, number);
    });
    return queue;
  }

  has(inode: Inode): boolean {
    return this.#watched.has(inode.identity);
  }

  /** Returns the watch's number. `lookOut` is called if nobody has been watching the inode. */
  add(queue: Inotify, inode: Inode, mask: number, lookOut: () => Lookout | undefined): number | Errno {
    const known = this.#watched.get(inode.identity)?.watches.get(queue);
    if (known) {
      if (mask & WatchFlag.onlyNew) return EEXIST;
      known.mask = mask & WatchFlag.add ? known.mask | mask : mask;
      return known.number;
    }
    if (!this.memory.reserve(WATCH_BYTES)) return ENOMEM;
    this.#begin(queue, inode, { number: queue.nextWatch, mask }, lookOut);
    return queue.nextWatch++;
  }

  remove(queue: Inotify, number: number): Errno | 0 {
    if (!queue.watched.has(number)) return EINVAL;
    this.#drop(queue, number);
    queue.push({ watch: number, mask: WatchEvent.ignored, cookie: 0, name: '' });
    return 0;
  }

  created({ directory, name }: Location, isFolder: boolean): void {
    this.#own(directory, WatchEvent.create | (isFolder ? WatchEvent.isFolder : 0), name);
  }

  linked(inode: Inode, location: Location): void {
    this.#own(inode, WatchEvent.attributes);
    this.created(location, false);
  }

  /** Takes the location as it was before. */
  removed({ directory, name, inode }: Location): void {
    this.#unlinked(inode as Inode);
    this.#own(directory, WatchEvent.delete | kindOf(inode as Inode), name);
  }

  renamed(from: Location, to: Location): void {
    const inode = from.inode as Inode;
    if (inode.identity === to.inode?.identity) return;
    const cookie = this.nextCookie();
    this.#own(from.directory, WatchEvent.movedFrom | kindOf(inode), from.name, cookie);
    this.#own(to.directory, WatchEvent.movedTo | kindOf(inode), to.name, cookie);
    if (to.inode) this.#own(to.inode, WatchEvent.attributes | kindOf(to.inode));
    this.#own(inode, WatchEvent.moveSelf);
    if (to.inode) this.#doom(to.inode);
  }

  /** Tells those who watch an inode, and those who watch its folder. */
  changed(inode: Inode, event: number, openedAs?: Location): void {
    if (inode.virtual) return;
    const mask = event | kindOf(inode);
    // Of several hard links, the one that was opened counts.
    const stillThere = openedAs && this.volume.current(openedAs.directory)?.entries?.get(openedAs.name) === inode.ino;
    const folder: Inode | undefined = stillThere ? openedAs.directory : this.volume.get(inode.parent);
    const isUnlinked = inode.nlink === 0;
    if (folder && inode.name !== '') this.#own(folder, mask, stillThere ? openedAs.name : inode.name, 0, isUnlinked);
    this.#own(inode, mask, '', 0, isUnlinked);
  }

  used(file: OpenFile, event: number): void {
    if (this.#watched.size > 0 && file.openedAs && !(file.flags & O_PATH))
      this.changed(file.inode, event, file.openedAs);
  }

  /** For a file whose last descriptor is about to close. */
  closing(file: OpenFile): void {
    this.used(file, file.writable ? WatchEvent.closeWrite : WatchEvent.closeRead);
    if (this.#doomed.size > 0) file.whenClosed(() => this.sweep());
  }

  /** Ends the watches of the inodes that have been freed. */
  sweep(): void {
    for (const inode of this.#doomed) if (!this.volume.get(this.volume.current(inode)?.ino)) this.end(inode);
  }

  nextCookie(): number {
    return ++this.#lastCookie;
  }

  tell(inode: Inode, mask: number, name: ByteString = '', cookie = 0, isUnlinked = false): void {
    for (const [queue, watch] of this.#watched.get(inode.identity)?.watches ?? []) {
      if (!(watch.mask & mask & WatchEvent.all) || (isUnlinked && watch.mask & WatchFlag.notUnlinked)) continue;
      queue.push({ watch: watch.number, mask, cookie, name });
      if (watch.mask & WatchFlag.once) this.remove(queue, watch.number);
    }
  }

  /** The inode is gone. */
  end(inode: Inode): void {
    this.tell(inode, WatchEvent.deleteSelf);
    for (const [queue, { number }] of this.#watched.get(inode.identity)?.watches ?? []) this.remove(queue, number);
  }

  save(): Fields {
    const watches = [...this.#watched.values()].flatMap(({ inode, watches }) =>
      [...watches].map(([queue, watch]) => ({ ...watch, inode, queue, isDoomed: this.#doomed.has(inode) })),
    );
    return { watches, lastCookie: this.#lastCookie };
  }

  revive(saved: Saved, lookOut: (inode: Inode) => Lookout | undefined): void {
    this.#lastCookie = saved.int('lastCookie');
    for (const watch of saved.records('watches')) {
      const inode = watch.object('inode', Inode);
      const wanted = { number: watch.int('number'), mask: watch.word('mask') };
      checkRoom(this.memory.reserve(WATCH_BYTES));
      this.#begin(watch.object('queue', Inotify), inode, wanted, () => lookOut(inode));
      if (watch.flag('isDoomed')) this.#doomed.add(inode);
    }
  }

  #begin(queue: Inotify, inode: Inode, watch: Watch, lookOut: () => Lookout | undefined): void {
    const { identity } = inode;
    const watched = this.#watched.get(identity) ?? { inode, watches: new Map(), lookout: lookOut() };
    this.#watched.set(identity, watched);
    watched.watches.set(queue, watch);
    queue.watched.set(watch.number, identity);
  }

  #own(inode: Inode, mask: number, name: ByteString = '', cookie = 0, isUnlinked = false): void {
    if (mask & CHANGES && !isUnlinked) this.#watched.get(inode.identity)?.lookout?.noteOwn(name, mask);
    this.tell(inode, mask, name, cookie, isUnlinked);
  }

  #unlinked(inode: Inode): void {
    if (!inode.isDirectory) this.#own(inode, WatchEvent.attributes);
    this.#doom(inode);
  }

  #doom(inode: Inode): void {
    const watched = this.#watched.get(inode.identity);
    if (!watched || this.volume.current(inode)?.nlink) return;
    // A lookout holds its inode, so that would never be freed.
    if (watched.lookout) this.end(inode);
    else this.#doomed.add(watched.inode);
    this.sweep();
  }

  #drop(queue: Inotify, number: number): void {
    const identity = queue.watched.get(number) as number;
    const { inode, watches, lookout } = this.#watched.get(identity) as Watched;
    queue.watched.delete(number);
    watches.delete(queue);
    this.memory.release(WATCH_BYTES);
    if (watches.size > 0) return;
    this.#watched.delete(identity);
    this.#doomed.delete(inode);
    lookout?.stop();
  }
}

import type { ByteString } from '../../base/bytes.ts';
import { type Errno, isErrno } from '../../base/errno.ts';
import type { Inode } from '../../fs/inode.ts';
import type { Caller } from '../files/open-file.ts';
import type { Channel } from './channel.ts';
import { GuessWindow } from './guess-window.ts';
import { entryIn, type HostView, type Known, type KnownFolder } from './host-view.ts';
import type { Found, HostListing } from './messages.ts';

/** A folder is listed once that costs no more than so many names for each that has been asked for. */
const NAMES_PER_MISS = 16;
const MAX_NAMES_AHEAD = 512;
const MAX_FOLDERS_AHEAD = 32;
const LISTINGS_BEFORE_GUESSING = 2;
const INODES_SEARCHED = 2048;

const isPowerOfFour = (count: number): boolean => Number.isInteger(Math.log2(count) / 2);

/** Asks the host about names, one by one or in batches, so that the cost follows what a program touches. */
export class Lookups {
  readonly #window = new GuessWindow(LISTINGS_BEFORE_GUESSING, MAX_FOLDERS_AHEAD);
  readonly #guessed = new Set<number>();
  readonly #onTheirWay = new Set<number>();
  /** When the first of the latest guesses is used, the folders after the last are asked for. */
  #latest: readonly Inode[] = [];

  constructor(
    readonly channel: Channel,
    readonly view: HostView,
  ) {}

  /** The folder must show one of the host's. */
  look(caller: Caller, folder: Inode, name: ByteString, rest: ByteString): Known | Errno {
    const { channel, view } = this;
    const state = view.of(folder);
    const horizon = channel.horizon(caller);
    const known = state.known.get(name);
    if (known && known.epoch >= horizon) return known;
    if (state.listedAt >= horizon && state.isExact && state.names?.[state.positionOf(name)] !== name)
      return known
        ? view.record(folder, name, undefined, state.listedAt)
        : { found: undefined, epoch: horizon, ino: 0 };

    return channel.await(caller, `look ${folder.ino} ${name}`, (finish, epoch) => {
      state.misses = state.missedAt === epoch ? state.misses + 1 : 1;
      state.missedAt = epoch;
      const names = [name, ...this.#namesAfter(state, name)];
      const below = rest.split('/').filter((next) => next !== '' && next !== '.');
      const chain = below.includes('..') ? below.slice(0, below.indexOf('..')) : below;
      const path = state.path as ByteString;
      if (state.listedAt < epoch && isPowerOfFour(state.misses / 2) && !state.names?.[MAX_NAMES_AHEAD])
        this.#askForListings([folder], NAMES_PER_MISS * state.misses, epoch);
      channel.send(
        view.spec.mount,
        'look',
        [path, names, chain],
        this.#holding([folder], (answers) => {
          if (isErrno(answers)) return finish(answers);
          view.sweep();
          const present = this.#stillShowing(folder, path);
          if (present) this.#recordAll(present, names, answers, epoch);
          if (present) this.#recordChain(present, [name, ...chain], answers.slice(names.length), epoch);
          finish(0);
        }),
      );
    });
  }

  /** The host's names in a folder that shows one of its. */
  list(caller: Caller, folder: Inode): readonly ByteString[] | Errno {
    const { channel } = this;
    const state = this.view.of(folder);
    if (state.names && state.listedAt >= channel.horizon(caller)) {
      if (this.#guessed.delete(folder.ino)) this.#window.used();
      // When an answer that nobody waits for arrives is a matter of timing.
      if (folder.ino === this.#latest[0]?.ino && !channel.kernel.deterministic && !channel.isRenaming)
        this.#guessAfter(this.#latest.at(-1) as Inode, [], channel.epoch);
      return state.names;
    }
    if (this.#onTheirWay.has(folder.ino)) return channel.awaitBatch(caller);
    return channel.await(caller, `list ${folder.ino}`, (finish, epoch) =>
      this.#guessAfter(folder, [folder], epoch, finish),
    );
  }

  /** A program that goes through a large folder in order gets more and more of it at a time. */
  #namesAfter(state: KnownFolder, name: ByteString): ByteString[] {
    const at = state.positionOf(name);
    if (state.names?.[at] !== name || !state.names[MAX_NAMES_AHEAD]) return [];
    const previous = state.known.get(state.names[at - 1]);
    return previous?.epoch === state.missedAt
      ? state.names.slice(at + 1, at + Math.min(MAX_NAMES_AHEAD, 4 ** state.misses))
      : [];
  }

  /** Members are numbered as they are listed, so the folders that a walk will list next have the next numbers. */
  #guessAfter(after: Inode, needed: readonly Inode[], epoch: number, finish?: (failure: Errno | 0) => void): void {
    const { view } = this;
    const wanted = this.#window.missed(epoch);
    const guesses: Inode[] = [];
    for (let ino = after.ino + 1; guesses.length < wanted && ino < after.ino + INODES_SEARCHED; ino++) {
      const next = view.volume.cached.get(ino);
      if (!next?.entries || !next.nlink || next.origin?.mount !== view.spec.mount || this.#onTheirWay.has(ino))
        continue;
      if (view.of(next).listedAt !== epoch && view.of(next).path !== undefined) guesses.push(next);
    }
    this.#latest = [];
    if (needed.length + guesses.length === 0) return;
    this.#askForListings([...needed, ...guesses], Infinity, epoch, (listings) => {
      const given = isErrno(listings) ? [] : guesses.slice(0, listings.length - needed.length);
      for (const { ino } of given) this.#guessed.add(ino);
      this.#window.guessed(given.length);
      this.#latest = given;
      const first = isErrno(listings) ? listings : listings[0];
      finish?.(isErrno(first) ? first : 0);
    });
  }

  #askForListings(
    folders: readonly Inode[],
    atMost: number,
    epoch: number,
    done?: (listings: (HostListing | Errno | undefined)[] | Errno) => void,
  ): void {
    const { view } = this;
    const paths = folders.map((folder) => view.of(folder).path as ByteString);
    for (const { ino } of folders) this.#onTheirWay.add(ino);
    this.channel.send(
      view.spec.mount,
      'list',
      [paths, atMost],
      this.#holding(folders, (listings) => {
        view.sweep();
        for (const [at, folder] of folders.entries()) {
          this.#onTheirWay.delete(folder.ino);
          const listing = isErrno(listings) ? undefined : listings[at];
          const present = this.#stillShowing(folder, paths[at]);
          if (!present || typeof listing !== 'object') continue;
          const names = listing.names === '' ? [] : listing.names.split('/');
          Object.assign(view.of(present), { names, listedAt: epoch, isExact: listing.isExact });
          this.#recordAll(present, names.slice(0, listing.found.length), listing.found, epoch);
        }
        done?.(listings);
      }),
    );
  }

  #recordAll(folder: Inode, names: readonly ByteString[], answers: readonly Found[], epoch: number): void {
    for (const [at, name] of names.entries()) {
      const known = this.view.record(folder, name, answers[at], epoch);
      if (entryIn(known.found, name) && !folder.entries?.has(name)) this.view.inodeFor(folder, known);
    }
  }

  /** `answers` begins with that for the second of `names`. */
  #recordChain(start: Inode, names: readonly ByteString[], answers: readonly Found[], epoch: number): void {
    const { view } = this;
    let folder = start;
    for (const [at, found] of answers.entries()) {
      const name = names[at];
      const next: Inode | undefined = view.volume.get(
        folder.entries?.get(name) ?? view.knownAt(folder, name)?.ino ?? 0,
      );
      if (!next?.isDirectory || next.origin?.isTop || view.of(next).path !== view.pathAt(folder, name)) return;
      folder = next;
      this.#recordAll(folder, [names[at + 1]], [found], epoch);
    }
  }

  #stillShowing(folder: Inode, path: ByteString): Inode | undefined {
    const present = this.view.volume.current(folder);
    return present.nlink > 0 && this.view.of(present).path === path ? present : undefined;
  }

  /** Keeps the folders in the cache until the answer has been dealt with. */
  #holding<T>(folders: readonly Inode[], done: (answer: T) => void): (answer: T) => void {
    const { volume } = this.view;
    for (const folder of folders) volume.hold(folder);
    return (answer) => {
      done(answer);
      for (const folder of folders) volume.release(folder);
    };
  }
}

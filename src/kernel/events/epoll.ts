import { O_RDWR, POLLIN } from '../../base/constants.ts';
import { EEXIST, ELOOP, ENOENT, ENOMEM, type Errno, isErrno } from '../../base/errno.ts';
import type { Inode } from '../../fs/inode.ts';
import { eventsOf, type FileServices, type OpenFile, withSynonyms } from '../files/open-file.ts';
import type { MemoryAccount } from '../limits.ts';
import { check, type Fields, type Saved } from '../state/saved.ts';
import type { Sleeper, WaitQueue } from '../wait-queue.ts';
import { EventFile } from './event-file.ts';

const EPOLLONESHOT = 1 << 30;
const EPOLLET = 1 << 31;
const INTEREST_BYTES = 256;
/** How many sets may lie one inside another, as on Linux. */
const MAX_CHAIN = 5;

/** `struct epoll_event` */
export interface EpollEvent {
  readonly events: number;
  readonly data: bigint;
}

/** One descriptor in a set. It either sleeps on its file's queue, or is among the set's candidates. */
export class Interest implements Sleeper {
  /** Absent once a one-shot has been reported. */
  wanted: EpollEvent | undefined;
  #queue: WaitQueue | undefined;

  constructor(
    readonly set: Epoll,
    readonly file: OpenFile,
    readonly fd: number,
  ) {}

  readonly end = (): void => this.set.forget(this);

  get events(): number {
    return this.wanted ? eventsOf(this.file, this.wanted.events) : 0;
  }

  wake(events?: number): void {
    if (events === undefined || withSynonyms(events) & (this.wanted?.events ?? 0)) this.set.consider(this);
    else this.sleep();
  }

  sleep(): void {
    this.rise();
    this.#queue = this.file.changed;
    this.#queue?.add(this);
  }

  rise(): void {
    this.#queue?.remove(this);
  }

  save(): Fields {
    const { set, file, fd, wanted } = this;
    return { set, file, fd, wanted };
  }

  revive(saved: Saved): void {
    const wanted = saved.recordIfAny('wanted');
    this.wanted = wanted && { events: wanted.word('events'), data: wanted.big('data') };
  }
}

/** epoll(7). A wait looks only at the files that have changed, or were ready the last time. */
export class Epoll extends EventFile {
  readonly label = '[eventpoll]';
  readonly #interests = new Map<OpenFile, Map<number, Interest>>();
  /** In the order in which they are to be reported. */
  readonly #candidates = new Set<Interest>();
  readonly #inner = new Set<Epoll>();
  readonly #outer = new Set<Epoll>();

  constructor(
    inode: Inode,
    readonly memory: MemoryAccount,
  ) {
    super(O_RDWR, inode);
  }

  get candidateCount(): number {
    return this.#candidates.size;
  }

  add(file: OpenFile, fd: number, wanted: EpollEvent): Errno | 0 {
    const interest = this.admit(file, fd);
    return isErrno(interest) ? interest : this.modify(file, fd, wanted);
  }

  /** Makes an interest that wants nothing yet. */
  admit(file: OpenFile, fd: number): Interest | Errno {
    if (this.#interests.get(file)?.has(fd)) return EEXIST;
    if (file instanceof Epoll && !this.#mayHold(file)) return ELOOP;
    if (!this.memory.reserve(INTEREST_BYTES)) return ENOMEM;
    const interest = new Interest(this, file, fd);
    this.#interests.set(file, (this.#interests.get(file) ?? new Map<number, Interest>()).set(fd, interest));
    if (file instanceof Epoll) {
      this.#inner.add(file);
      file.#outer.add(this);
    }
    file.whenClosed(interest.end);
    return interest;
  }

  modify(file: OpenFile, fd: number, wanted: EpollEvent): Errno | 0 {
    const interest = this.#interests.get(file)?.get(fd);
    if (!interest) return ENOENT;
    interest.wanted = wanted;
    if (interest.events) this.consider(interest);
    else interest.sleep();
    return 0;
  }

  remove(file: OpenFile, fd: number): Errno | 0 {
    const interest = this.#interests.get(file)?.get(fd);
    interest?.end();
    return interest ? 0 : ENOENT;
  }

  /** Takes up to `room` events. Those that stay ready go to the back, so that none is starved. */
  take(room: number): EpollEvent[] {
    const found: EpollEvent[] = [];
    const stillReady: Interest[] = [];
    for (const interest of this.#candidates) {
      if (found.length === room) break;
      const { events, wanted } = interest;
      this.#dismiss(interest);
      if (!events || !wanted) continue;
      found.push({ events, data: wanted.data });
      if (wanted.events & EPOLLONESHOT) interest.wanted = undefined;
      else if (!(wanted.events & EPOLLET)) stillReady.push(interest);
    }
    for (const interest of stillReady) this.#candidates.add(interest);
    return found;
  }

  override poll(): number {
    for (const interest of this.#candidates) {
      if (interest.events) return POLLIN;
      this.#dismiss(interest);
    }
    return 0;
  }

  consider(interest: Interest): void {
    this.#candidates.add(interest);
    this.changed.wakeAll(POLLIN);
  }

  forget(interest: Interest): void {
    const { file, fd } = interest;
    const siblings = this.#interests.get(file);
    if (!siblings?.delete(fd)) return;
    interest.rise();
    this.#candidates.delete(interest);
    file.cancelWhenClosed(interest.end);
    this.memory.release(INTEREST_BYTES);
    if (siblings.size > 0) return;
    this.#interests.delete(file);
    if (file instanceof Epoll && this.#inner.delete(file)) file.#outer.delete(this);
  }

  protected override close(): void {
    for (const siblings of this.#interests.values()) for (const interest of siblings.values()) interest.end();
  }

  override save(): Fields {
    const interests = [...this.#interests.values()].flatMap((siblings) => [...siblings.values()]);
    return { ...super.save(), interests, candidates: [...this.#candidates] };
  }

  override revive(saved: Saved, kernel: FileServices): void {
    super.revive(saved, kernel);
    for (const interest of saved.objects('candidates', Interest)) {
      check(interest.set === this, "an epoll set has another's candidate");
      this.#candidates.add(interest);
    }
  }

  #dismiss(interest: Interest): void {
    this.#candidates.delete(interest);
    interest.sleep();
  }

  #mayHold(other: Epoll): boolean {
    let length = 0;
    for (let level = new Set<Epoll>([this]); level.size > 0; length++) {
      if (level.has(other)) return false;
      level = new Set([...level].flatMap((set) => [...set.#outer]));
    }
    for (let level = new Set([other]); level.size > 0; length++)
      level = new Set([...level].flatMap((set) => [...set.#inner]));
    return length <= MAX_CHAIN;
  }
}

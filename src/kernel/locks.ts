import { OpenFile } from './files/open-file.ts';
import type { MemoryAccount } from './limits.ts';
import { checkRoom, type Fields, type Saved } from './state/saved.ts';
import { WaitQueue } from './wait-queue.ts';

/** flock(2) locks belong to an open file, and fcntl(2) locks to a process. The two kinds ignore each other. */
export interface Lock {
  readonly kind: 'flock' | 'record';
  /** It is only ever compared. */
  readonly owner: object;
  readonly exclusive: boolean;
  readonly start: number;
  /** Just past the last byte, or Infinity. */
  readonly end: number;
}

/** `file` is open for as long as the lock lasts, since closing it would end the lock. */
interface HeldLock extends Lock {
  readonly file: OpenFile;
}

export interface LockRequest {
  readonly ino: number;
  readonly lock: Lock;
}

const MAX_LOCKS_PER_FILE = 1024;
export const LOCK_BYTES = 128;

/** Advisory locks, by inode number. */
export class Locks {
  readonly changed = new WaitQueue();
  readonly #byInode = new Map<number, HeldLock[]>();
  /** The inodes on which each process may have record locks. */
  readonly #lockedBy = new WeakMap<object, Set<number>>();
  readonly #watched = new WeakSet<OpenFile>();

  constructor(readonly kernel: { readonly memory: MemoryAccount }) {}

  hasRoom(ino: number): boolean {
    return this.count(ino) < MAX_LOCKS_PER_FILE && this.kernel.memory.hasRoomFor(LOCK_BYTES);
  }

  count(ino: number): number {
    return this.#byInode.get(ino)?.length ?? 0;
  }

  conflict(ino: number, wanted: Lock): Lock | undefined {
    return this.#byInode
      .get(ino)
      ?.find((held) => held.owner !== wanted.owner && overlaps(held, wanted) && (held.exclusive || wanted.exclusive));
  }

  /** Whether the request's owner is in the way of whoever is in its way, directly or through others who wait. */
  wouldDeadlock(request: LockRequest, awaitedBy: (owner: Lock['owner']) => LockRequest | undefined): boolean {
    const passed = new Set<LockRequest>();
    for (let next: LockRequest | undefined = request; next && !passed.has(next); ) {
      passed.add(next);
      const holder: Lock['owner'] | undefined = this.conflict(next.ino, next.lock)?.owner;
      if (holder === request.lock.owner) return true;
      next = holder && awaitedBy(holder);
    }
    return false;
  }

  /** Whether removing `range` would make two locks of one. */
  splits(ino: number, { owner, start, end }: Lock): boolean {
    const around = (held: Lock): boolean => held.kind === 'record' && held.start < start && end < held.end;
    return this.#byInode.get(ino)?.some((held) => held.owner === owner && around(held)) ?? false;
  }

  /** Replaces whatever its owner held in that range. */
  add(file: OpenFile, lock: Lock): void {
    const ino = file.inode.identity;
    this.remove(ino, lock);
    this.#set(ino, [...(this.#byInode.get(ino) ?? []), { ...lock, file }]);
    if (lock.owner !== file) this.#lockedBy.set(lock.owner, (this.#lockedBy.get(lock.owner) ?? new Set()).add(ino));
    if (lock.owner !== file || this.#watched.has(file)) return;
    this.#watched.add(file);
    file.whenClosed(() => this.#drop(ino, file));
  }

  remove(ino: number, range: Lock): void {
    this.#keep(ino, (held) => {
      if (held.owner !== range.owner || !overlaps(held, range)) return [held];
      return [
        { ...held, end: range.start },
        { ...held, start: range.end },
      ].filter(({ start, end }) => start < end);
    });
  }

  /** POSIX: closing any descriptor of a file drops the process's record locks on it. */
  descriptorClosed(owner: object, file: OpenFile): void {
    if (this.#lockedBy.get(owner)?.delete(file.inode.identity)) this.#drop(file.inode.identity, owner);
  }

  /** As if it had closed every descriptor. */
  ownerEnded(owner: object): void {
    for (const ino of this.#lockedBy.get(owner) ?? []) this.#drop(ino, owner);
    this.#lockedBy.delete(owner);
  }

  save(): Fields {
    return { held: [...this.#byInode.values()].flat(), waiting: this.changed.save() };
  }

  revive(saved: Saved): void {
    this.changed.revive(saved, 'waiting');
    for (const held of saved.records('held')) {
      const [file, lock] = [held.object('file', OpenFile), lockIn(held)];
      saved.later('linked', () => {
        checkRoom(this.hasRoom(file.inode.identity));
        this.add(file, lock);
      });
    }
  }

  #drop(ino: number, owner: object): void {
    this.#keep(ino, (held) => (held.owner === owner ? [] : [held]));
  }

  #keep(ino: number, remainder: (held: HeldLock) => HeldLock[]): void {
    const held = this.#byInode.get(ino);
    if (!held) return;
    const kept = held.flatMap(remainder);
    if (kept.length === held.length && kept.every((lock, at) => lock === held[at])) return;
    this.#set(ino, kept);
    this.changed.wakeAll();
  }

  #set(ino: number, locks: HeldLock[]): void {
    this.kernel.memory.add(LOCK_BYTES * (locks.length - this.count(ino)));
    if (locks.length > 0) this.#byInode.set(ino, locks);
    else this.#byInode.delete(ino);
  }
}

const overlaps = (a: Lock, b: Lock): boolean => a.kind === b.kind && a.start < b.end && b.start < a.end;

export const lockIn = (saved: Saved): Lock => ({
  kind: saved.text('kind') === 'flock' ? 'flock' : 'record',
  owner: saved.object('owner', Object),
  exclusive: saved.flag('exclusive'),
  start: saved.number('start'),
  end: saved.number('end'),
});

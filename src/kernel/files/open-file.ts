import {
  FIRST_ANONYMOUS_INO,
  O_ACCMODE,
  O_PATH,
  O_RDONLY,
  O_WRONLY,
  POLLERR,
  POLLHUP,
  POLLIN,
  POLLOUT,
  POLLRDNORM,
  POLLWRNORM,
} from '../../base/constants.ts';
import { EINVAL, ENOTTY, type Errno, ESPIPE } from '../../base/errno.ts';
import type { Credentials } from '../../fs/credentials.ts';
import { Inode, type Virtual } from '../../fs/inode.ts';
import type { Actor, Location } from '../../fs/locate.ts';
import type { Volume } from '../../fs/volume.ts';
import type { MemoryAccount } from '../limits.ts';
import { check, checkRoom, type Fields, type Saved } from '../state/saved.ts';
import type { WaitQueue } from '../wait-queue.ts';

/** What a call that could not be answered remembers until it is made again. */
export interface CallState {
  progress: number;
  opening: OpenFile | undefined;
  /** Nobody is left to take an answer that comes now. */
  ended?: boolean;
  mountEpoch?: number;
  /** What the host made of a change to a mount, or the key under which the call waits for that. */
  mountOutcome?: Errno | 0 | string;
  /** The same, for whether a mount's `exclude` allows a name. */
  admission?: Errno | 0 | string;
}

/** All that a file or a mount knows of who is using it. */
export interface Caller extends Actor {
  /** Whose work stops when the host refuses a change. It is only ever compared. */
  readonly author: object;
  /** It has been charged so much that a long call should answer BLOCKED, and go on in its next turn. */
  readonly mustGiveWay: boolean;
  readonly call: CallState | undefined;
  /** Hears which bytes of a file have changed. */
  readonly mappings?: { changed(file: OpenFile, start: number, end: number): void };
  continuedCall(): CallState;
  /**
   * The call cannot be answered before the host has done the work named `key`, which `start` begins unless somebody
   * has. Returns BLOCKED, or why that work failed.
   */
  needs(key: string, start: (finish: (failure: Errno | 0) => void) => void): Errno;
}

/** All that a file uses of its kernel. */
export interface FileServices {
  readonly volume: Volume;
  readonly memory: MemoryAccount;
  anonymousInode(mode: number, virtual: KernelVirtual, owner?: Credentials): Inode;
}

/** An inode that the kernel makes up can also say what opening it gives. */
export interface KernelVirtual<Viewer = never> extends Virtual<Viewer> {
  open?(flags: number, opener: Viewer): OpenFile | Errno;
}

/** An open file description, which descriptors share. It never waits: it answers EAGAIN, and wakes `changed` later. */
export abstract class OpenFile {
  #references = 0;
  #account: MemoryAccount | undefined;
  /** What `holdMemory` has counted. */
  heldBytes = 0;
  #onClose: Set<() => void> | undefined;
  /** Where it was found, for /proc. */
  openedAs: Location | undefined;

  constructor(public flags: number) {}

  abstract get inode(): Inode;

  get changed(): WaitQueue | undefined {
    return undefined;
  }

  /** Only a terminal has it. Every read and write asks, and `instanceof` would be slower. */
  get hasJobControl(): boolean {
    return false;
  }

  get readable(): boolean {
    return (this.flags & O_ACCMODE) !== O_WRONLY && !(this.flags & O_PATH);
  }

  get writable(): boolean {
    return (this.flags & O_ACCMODE) !== O_RDONLY && !(this.flags & O_PATH);
  }

  /** Whether each write is one message, which is never split and may be empty. */
  get takesMessages(): boolean {
    return false;
  }

  /** Whether the next `release` closes it. */
  get isOnLastReference(): boolean {
    return this.#references === 1;
  }

  /** How many bytes a read would give at once. */
  get available(): number | Errno {
    return ENOTTY;
  }

  read(_reader: Caller, _target: Uint8Array, _at: number, _count: number): number | Errno {
    return EINVAL;
  }

  write(_writer: Caller, _source: Uint8Array, _at: number, _count: number): number | Errno {
    return EINVAL;
  }

  /** How long a blocking read or write may wait after EAGAIN. Zero is for ever. */
  timeoutMs(_reading: boolean): number {
    return 0;
  }

  poll(): number {
    return POLLIN | POLLOUT;
  }

  seek(_offset: number, _whence: number): number | Errno {
    return ESPIPE;
  }

  /** The next three are for files that the host holds. Each may answer BLOCKED. This one comes before `fstat`. */
  refresh(_caller: Caller): Errno | 0 {
    return 0;
  }

  sync(_caller: Caller): Errno | 0 {
    return 0;
  }

  /** Before a record lock is taken, and after the file's last has gone. */
  beforeLocking(_caller: Caller): Errno | 0 {
    return 0;
  }

  afterUnlocking(): void {}

  /** Counts memory against the sandbox until the file is closed, unless the sandbox has no more. */
  holdMemory(account: MemoryAccount, bytes: number): boolean {
    if (!account.reserve(bytes)) return false;
    this.#account = account;
    this.heldBytes += bytes;
    return true;
  }

  retain(): this {
    this.#references++;
    return this;
  }

  release(): void {
    if (--this.#references > 0) return;
    this.close();
    this.#account?.release(this.heldBytes);
    if (this.#onClose) for (const callback of this.#onClose) callback();
  }

  whenClosed(callback: () => void): void {
    this.#onClose ??= new Set();
    this.#onClose.add(callback);
  }

  cancelWhenClosed(callback: () => void): void {
    this.#onClose?.delete(callback);
  }

  protected close(): void {}

  save(): Fields {
    const { flags, heldBytes, openedAs } = this;
    return { flags, heldBytes, openedAs: openedAs && { directory: openedAs.directory, name: openedAs.name } };
  }

  revive(saved: Saved, { memory }: FileServices): void {
    const at = saved.recordIfAny('openedAs');
    checkRoom(this.holdMemory(memory, saved.int('heldBytes')));
    this.openedAs = at && {
      directory: at.object('directory', Inode),
      name: at.text('name'),
      inode: undefined,
      wantsDirectory: false,
    };
  }
}

/** Those of `wanted` that a file has, and those that are always reported. */
export function eventsOf(file: OpenFile, wanted: number): number {
  return withSynonyms(file.poll()) & (wanted | POLLERR | POLLHUP);
}

export const withSynonyms = (events: number): number =>
  events | (events & POLLIN ? POLLRDNORM : 0) | (events & POLLOUT ? POLLWRNORM : 0);

/** The inode of something that has no name. Its owner may change it, so it must not be one that sandboxes share. */
export function anonymousIn(saved: Saved): Inode {
  const inode = saved.object('inode', Inode);
  check(inode.virtual && inode.ino >= FIRST_ANONYMOUS_INO, 'a file has the inode of another');
  return inode;
}

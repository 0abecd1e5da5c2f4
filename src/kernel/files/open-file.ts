import { O_ACCMODE, O_PATH, O_RDONLY, O_WRONLY, POLLIN, POLLOUT } from '../../base/constants.ts';
import { EINVAL, ENOTTY, type Errno, ESPIPE } from '../../base/errno.ts';
import type { Inode, Virtual } from '../../fs/inode.ts';
import type { Location } from '../../fs/locate.ts';
import type { MemoryAccount } from '../limits.ts';
import type { Process } from '../process/process.ts';
import type { WaitQueue } from '../wait-queue.ts';

/** An inode that the kernel makes up can also say what opening it gives. */
export interface KernelVirtual extends Virtual<Process> {
  open?(flags: number, opener: Process): OpenFile | Errno;
}

/** An open file description, which descriptors share. It never waits: it answers EAGAIN, and wakes `changed` later. */
export abstract class OpenFile {
  #references = 0;
  #account: MemoryAccount | undefined;
  /** What `holdMemory` has counted. */
  heldBytes = 0;
  #onClose: (() => void)[] | undefined;
  /** Where it was found, for /proc. */
  openedAs: Location | undefined;

  constructor(public flags: number) {}

  abstract get inode(): Inode;

  get changed(): WaitQueue | undefined {
    return undefined;
  }

  get readable(): boolean {
    return (this.flags & O_ACCMODE) !== O_WRONLY && !(this.flags & O_PATH);
  }

  get writable(): boolean {
    return (this.flags & O_ACCMODE) !== O_RDONLY && !(this.flags & O_PATH);
  }

  /** How many bytes a read would give at once. */
  get available(): number | Errno {
    return ENOTTY;
  }

  read(_reader: Process, _target: Uint8Array, _at: number, _count: number): number | Errno {
    return EINVAL;
  }

  write(_writer: Process, _source: Uint8Array, _at: number, _count: number): number | Errno {
    return EINVAL;
  }

  /** How a blocking read or write waits after EAGAIN. */
  wait(process: Process, _reading: boolean): Errno {
    return process.block(this.changed);
  }

  poll(): number {
    return POLLIN | POLLOUT;
  }

  seek(_offset: number, _whence: number): number | Errno {
    return ESPIPE;
  }

  /** `argument` holds the request's struct, and may be filled in. */
  ioctl(_caller: Process, _request: number, _argument: Uint8Array): Errno | 0 {
    return ENOTTY;
  }

  /** The next three are for files that the host holds. Each may answer BLOCKED. This one comes before `fstat`. */
  refresh(_caller: Process): Errno | 0 {
    return 0;
  }

  sync(_caller: Process): Errno | 0 {
    return 0;
  }

  /** Before a record lock is taken, and after the file's last has gone. */
  beforeLocking(_caller: Process): Errno | 0 {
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
    this.#onClose ??= [];
    this.#onClose.push(callback);
  }

  protected close(): void {}
}

import type { ByteString } from '../../base/bytes.ts';
import { O_APPEND, O_NONBLOCK, O_PATH, O_RDONLY, SEEK_CUR } from '../../base/constants.ts';
import { EBADF, ENOTCAPABLE, type Errno, ESPIPE, isErrno } from '../../base/errno.ts';
import { type Inode, R_OK, S_IFCHR } from '../../fs/inode.ts';
import { OpenFile } from '../../kernel/files/open-file.ts';
import { DirectoryFile } from '../../kernel/files/volume-file.ts';
import { MAX_DESCRIPTORS } from '../../kernel/limits.ts';
import type { Process } from '../../kernel/process/process.ts';
import type { Fields, Saved } from '../../kernel/state/saved.ts';
import { ALL_RIGHTS, Right, rightsFor } from './rights.ts';

export const FdFlag = { append: 1, dsync: 2, nonblock: 4, rsync: 8, sync: 16 } as const;
export const ALL_FD_FLAGS = 31;

/** What a WASI descriptor stands for. */
export interface Handle {
  /** The kernel's descriptor. */
  readonly fd: number;
  readonly file: OpenFile;
  rights: number;
  inheriting: number;
  /** Its own. Go makes its standard streams non-blocking, which must not reach the processes that share them. */
  flags: number;
  readonly preopen?: ByteString;
}

const FIRST_PREOPEN = 3;
/**
 * Zig takes the first for the working directory, and Go picks "/" for everything. wasi-libc sees three equal names and
 * picks the last, both for relative and for absolute paths: WorkingDirectory sorts those out.
 */
const PREOPENS = ['.', '/', './'] as const;
export const LIBC_PREOPEN = PREOPENS[2];

function inheritedRights(file: OpenFile): number {
  const { type } = file.inode;
  // wasi-libc's isatty looks for a character device that cannot seek.
  const isTerminal = type === S_IFCHR && file.seek(0, SEEK_CUR) === ESPIPE;
  const lacking = (file.readable ? 0 : Right.read) | (file.writable ? 0 : Right.write);
  return rightsFor(type) & ~lacking & ~(isTerminal ? Right.seek | Right.tell : 0);
}

/** A plain program's descriptors. They are numbered apart from the kernel's, since preopens must start at 3. */
export class Handles {
  readonly #table: (Handle | undefined)[] = [];

  constructor(readonly process: Process) {}

  /** Takes the process's descriptors, and adds the preopens. */
  inherit(): this {
    const { process } = this;
    const { descriptors, volume } = process;
    for (const fd of descriptors.numbers()) {
      const file = descriptors.get(fd) as OpenFile;
      const flags = (file.flags & O_APPEND ? FdFlag.append : 0) | (file.flags & O_NONBLOCK ? FdFlag.nonblock : 0);
      const inheriting = file.inode.isDirectory ? ALL_RIGHTS : 0;
      this.#table[fd] = { fd, file, rights: inheritedRights(file), inheriting, flags };
    }
    for (const [at, preopen] of PREOPENS.entries()) {
      const folder: Inode = preopen === '/' ? volume.root : process.cwd;
      const file = new DirectoryFile(folder.allows(process.credentials, R_OK) ? O_RDONLY : O_PATH, volume, folder);
      const fd = descriptors.put(descriptors.lowestFree(FIRST_PREOPEN), file, true);
      const rights = rightsFor(folder.type);
      this.#table[FIRST_PREOPEN + at] = { fd, file, rights, inheriting: ALL_RIGHTS, flags: 0, preopen };
    }
    return this;
  }

  /** The handle, if it has all of `rights`. */
  get(number: number, rights = 0): Handle | Errno {
    const handle = this.#table[number >>> 0];
    if (!handle) return EBADF;
    const held = handle.rights | (handle.rights & Right.seek ? Right.tell : 0);
    return (held & rights) === rights ? handle : ENOTCAPABLE;
  }

  /** Gives one of the kernel's descriptors the lowest free number, and those of `rights` that apply to it. */
  add(fd: number, rights: number, inheriting: number, flags: number): number {
    const file = this.process.descriptors.get(fd) as OpenFile;
    let number = 0;
    while (this.#table[number]) number++;
    this.#table[number] = { fd, file, rights: rights & inheritedRights(file), inheriting, flags };
    return number;
  }

  close(number: number): Errno | 0 {
    const handle = this.get(number);
    if (isErrno(handle)) return handle;
    this.#table[number] = undefined;
    return this.process.descriptors.close(handle.fd);
  }

  renumber(from: number, to: number): Errno | 0 {
    const handle = this.get(from);
    if (isErrno(handle) || from === to) return isErrno(handle) ? handle : 0;
    const refusal = this.close(to);
    if (refusal) return refusal;
    this.#table[to] = handle;
    this.#table[from] = undefined;
    return 0;
  }

  save(): Fields[] {
    return this.#table.flatMap((handle, number) => (handle ? [{ ...handle, number }] : []));
  }

  revive(saved: readonly Saved[]): this {
    for (const handle of saved) {
      const [fd, rights, inheriting, flags] = ['fd', 'rights', 'inheriting', 'flags'].map((key) => handle.word(key));
      const [file, preopen] = [handle.object('file', OpenFile), handle.textIfAny('preopen')];
      this.#table[handle.int('number', 0, 2 * MAX_DESCRIPTORS)] = { fd, file, rights, inheriting, flags, preopen };
    }
    return this;
  }
}

/** Makes a call that waits, or does not, as the handle's own flag says. */
export function withOwnBlocking<T>({ file, flags }: Handle, call: () => T): T {
  const shared = file.flags;
  file.flags = flags & FdFlag.nonblock ? shared | O_NONBLOCK : shared & ~O_NONBLOCK;
  try {
    return call();
  } finally {
    file.flags = shared;
  }
}

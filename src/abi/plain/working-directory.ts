import { type ByteString, fromByteString, toByteString } from '../../base/bytes.ts';
import { BLOCKED, ENOTCAPABLE, type Errno, isErrno } from '../../base/errno.ts';
import type { Inode } from '../../fs/inode.ts';
import { existing, locate, PATH_MAX, pathOf } from '../../fs/locate.ts';
import type { HostImports } from '../../instrument/contract.ts';
import type { Fields, Saved } from '../../kernel/state/saved.ts';
import type { Guest } from '../guest.ts';
import type { Pointer } from '../guest-memory.ts';
import { guessStart } from './path-guess.ts';

const SLASH = 0x2f;
const STDERR = 2;

const asLibcPassesIt = (path: ByteString): ByteString => path.replace(/^\/+/, '') || '.';

/** Gives a plain program its working directory, of which WASI has no notion. */
export class WorkingDirectory implements Pick<HostImports, 'notePath' | 'cwdSize' | 'putCwd'> {
  /** The last two paths that wasi-libc was given, the older first. */
  #noted: ByteString[] = [];
  #pathsAreAbsolute = false;
  #path: ByteString | undefined;

  constructor(readonly guest: Guest) {}

  get path(): ByteString {
    const { process } = this.guest;
    this.#path ??= pathOf(process.volume, process.cwd) ?? '/proc/self/cwd';
    return this.#path;
  }

  /** For Go, which joins relative paths to PWD. That may be missing or stale, as after `env -C`. */
  putInEnvironment(): void {
    const { process } = this.guest;
    process.env = [...process.env.filter((variable) => !variable.startsWith('PWD=')), `PWD=${this.path}`];
  }

  cwdSize(): number {
    return this.path.length + 1;
  }

  putCwd(buffer: Pointer, makesPathsAbsolute: number): Pointer {
    this.guest.memory.setCString(buffer, this.path);
    this.#pathsAreAbsolute = makesPathsAbsolute !== 0;
    return buffer;
  }

  notePath(pointer: Pointer): void {
    const { memory } = this.guest;
    // A hook that was placed by the look of the code may pass anything.
    const start = memory.bytes.subarray(pointer >>> 0, Math.min(memory.size, (pointer >>> 0) + PATH_MAX));
    const path = toByteString(start, 0, Math.max(0, start.indexOf(0)));
    if (path !== this.#noted.at(-1)) this.#noted = [...this.#noted.slice(-1), path];
  }

  /** Puts back the leading slash that wasi-libc took off a path, if it had one. */
  restore(path: ByteString, pointer: Pointer, isFirstOfTwo: boolean): ByteString | Errno {
    if (this.#pathsAreAbsolute) return `/${path}`;
    const matches = this.#noted.filter((noted) => asLibcPassesIt(noted) === path);
    const noted = matches.at(isFirstOfTwo ? 0 : -1);
    if (noted !== undefined) return noted;

    // The program has no wasi-libc that could be hooked.
    const { process, memory } = this.guest;
    if (process.cwd === process.volume.root) return path;
    const [here, atRoot] = [process.cwd, process.volume.root].map((start) => this.#namesThatExist(start, path));
    if (isErrno(here) || isErrno(atRoot)) return BLOCKED;
    const followsSlash = memory.bytes[(pointer >>> 0) - 1] === SLASH;
    const start = guessStart(path, { args: process.argv.slice(1), followsSlash, here, atRoot });
    return start === 'root' ? `/${path}` : start === 'cwd' ? path : this.#refuse(path);
  }

  save(): Fields {
    return { noted: this.#noted, pathsAreAbsolute: this.#pathsAreAbsolute, path: this.#path };
  }

  revive(saved: Saved): void {
    this.#noted = saved.texts('noted');
    this.#pathsAreAbsolute = saved.flag('pathsAreAbsolute');
    this.#path = saved.textIfAny('path');
  }

  /** An errno could not say why. */
  #refuse(path: ByteString): Errno {
    const { process, calls } = this.guest;
    const advice = 'write it as ./PATH, or run this program in /';
    const text = `${process.argv[0]}: cannot tell whether "${path}" starts at / or at the working directory: ${advice}\n`;
    return calls.write(process, STDERR, fromByteString(text), 0, text.length) === BLOCKED ? BLOCKED : ENOTCAPABLE;
  }

  #namesThatExist(start: Inode, path: ByteString): number | Errno {
    const names = path.split('/').filter(Boolean);
    let inode: Inode | Errno = start;
    for (const [count, name] of names.entries()) {
      inode = existing(locate(this.guest.process, inode, name, count === names.length - 1 ? 'never' : 'always'));
      if (isErrno(inode)) return inode === BLOCKED ? inode : count;
    }
    return names.length;
  }
}

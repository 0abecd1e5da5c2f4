import {
  BLOCK_BYTES,
  S_IFCHR,
  S_IFDIR,
  S_IFIFO,
  S_IFLNK,
  S_IFMT,
  S_IFREG,
  S_IFSOCK,
  type Stat,
  type Timestamp,
} from '../../fs/inode.ts';

class Typed {
  readonly #type: number;

  constructor(mode: number) {
    this.#type = mode & S_IFMT;
  }

  isFile(): boolean {
    return this.#type === S_IFREG;
  }

  isDirectory(): boolean {
    return this.#type === S_IFDIR;
  }

  isSymbolicLink(): boolean {
    return this.#type === S_IFLNK;
  }

  isFIFO(): boolean {
    return this.#type === S_IFIFO;
  }

  isSocket(): boolean {
    return this.#type === S_IFSOCK;
  }

  isCharacterDevice(): boolean {
    return this.#type === S_IFCHR;
  }

  isBlockDevice(): boolean {
    return false;
  }
}

/** As in `node:fs`. */
export class Dirent extends Typed {
  constructor(
    readonly name: string,
    readonly parentPath: string,
    mode: number,
  ) {
    super(mode);
  }
}

const toMilliseconds = ({ sec, nsec }: Timestamp): number => sec * 1000 + nsec / 1e6;

/** As in `node:fs`. */
export class Stats extends Typed {
  declare readonly dev: number;
  declare readonly ino: number;
  declare readonly mode: number;
  declare readonly nlink: number;
  declare readonly uid: number;
  declare readonly gid: number;
  declare readonly rdev: number;
  declare readonly size: number;
  declare readonly blocks: number;
  readonly blksize = BLOCK_BYTES;
  readonly atimeMs: number;
  readonly mtimeMs: number;
  readonly ctimeMs: number;
  readonly atime: Date;
  readonly mtime: Date;
  readonly ctime: Date;

  constructor({ atime, mtime, ctime, ...numbers }: Stat) {
    super(numbers.mode);
    Object.assign(this, numbers);
    [this.atimeMs, this.mtimeMs, this.ctimeMs] = [atime, mtime, ctime].map(toMilliseconds);
    [this.atime, this.mtime, this.ctime] = [this.atimeMs, this.mtimeMs, this.ctimeMs].map(
      (time) => new Date(Math.round(time)),
    );
  }
}

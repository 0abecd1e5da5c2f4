import { S_IFMT, status } from '../core/io.ts';

abstract class Typed {
  protected abstract type(): number;

  isFile(): boolean {
    return this.type() === 8;
  }

  isDirectory(): boolean {
    return this.type() === 4;
  }

  isSymbolicLink(): boolean {
    return this.type() === 10;
  }

  isFIFO(): boolean {
    return this.type() === 1;
  }

  isCharacterDevice(): boolean {
    return this.type() === 2;
  }

  isBlockDevice(): boolean {
    return this.type() === 6;
  }

  isSocket(): boolean {
    return this.type() === 12;
  }
}

export class Dirent extends Typed {
  readonly path: string;
  readonly #type: number;

  constructor(
    readonly name: string,
    type: number,
    readonly parentPath: string,
  ) {
    super();
    this.path = parentPath;
    this.#type = type;
  }

  protected type(): number {
    return this.#type;
  }
}

/** Where each time is in `struct stat`. Files have no birth time, so that of the last change stands for it. */
const TIMES = { atime: 72, mtime: 88, ctime: 104, birthtime: 104 };

const word = (at: number): number => status.getUint32(at, true);
const wide = (at: number): number => word(at) + status.getInt32(at + 4, true) * 2 ** 32;

/** Made from the `status` that a call has just filled. */
export class Stats extends Typed {
  dev = wide(0);
  mode = word(24);
  nlink = wide(16);
  uid = word(28);
  gid = word(32);
  rdev = wide(40);
  blksize = word(56);
  ino = wide(8);
  size = wide(48);
  blocks = wide(64);

  constructor(options?: { bigint?: boolean }) {
    super();
    const fields = this as Record<string, Loose>;
    if (options?.bigint) for (const name of Object.keys(this)) fields[name] = BigInt(fields[name]);
    for (const [name, at] of Object.entries(TIMES)) {
      const milliseconds = wide(at) * 1e3 + word(at + 8) / 1e6;
      fields[`${name}Ms`] = options?.bigint ? BigInt(Math.floor(milliseconds)) : milliseconds;
      if (options?.bigint) fields[`${name}Ns`] = BigInt(wide(at)) * 1_000_000_000n + BigInt(word(at + 8));
      fields[name] = new Date(Math.round(milliseconds));
    }
  }

  protected type(): number {
    return (Number(this.mode) & S_IFMT) >> 12;
  }
}

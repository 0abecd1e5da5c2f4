import { Socket } from '../net/socket.ts';
import { colorDepth } from './colors.ts';
import { callError } from './errors.ts';
import { terminalModes } from './io.ts';

const { sys } = native;

const TCSETSW = 0x5403;
const TIOCGWINSZ = 0x5413;
/** BRKINT, INPCK, ISTRIP, ICRNL and IXON; then ISIG, ICANON, ECHO and IEXTEN. */
const COOKED_INPUT = 0o2 | 0o20 | 0o40 | 0o400 | 0o2000;
const COOKED_LOCAL = 0o1 | 0o2 | 0o10 | 0o100000;
/** Where VTIME and then VMIN are in `struct termios`. */
const VTIME_OFFSET = 22;

const readline = (): Loose => require('node:readline');

export class ReadStream extends Socket {
  readonly isTTY = true;
  isRaw = false;
  readonly #restore = (): unknown => this.setRawMode(false);
  #cooked: Uint32Array | undefined;

  constructor(readonly fd: number) {
    super({ fd, writable: false });
  }

  setRawMode(raw: boolean): this {
    if (Boolean(raw) === this.isRaw) return this;
    if (raw) this.#cooked = terminalModes(this.fd);
    const modes = Uint32Array.from(this.#cooked ?? new Uint32Array(15));
    if (raw) {
      modes[0] &= ~COOKED_INPUT;
      modes[3] &= ~COOKED_LOCAL;
      new Uint8Array(modes.buffer).set([0, 1], VTIME_OFFSET);
    }
    const result = sys.ioctl(this.fd, TCSETSW, modes);
    if (result < 0) throw callError(result, 'setRawMode');
    this.isRaw = Boolean(raw);
    process[raw ? 'on' : 'off']('exit', this.#restore);
    return this;
  }
}

export class WriteStream extends Socket {
  readonly isTTY = true;
  columns = 0;
  rows = 0;

  constructor(readonly fd: number) {
    super({ fd, readable: false });
    this.#measure();
    process.on('SIGWINCH', (): void => {
      this.#measure();
      this.emit('resize');
    });
  }

  getWindowSize(): number[] {
    return [this.columns, this.rows];
  }

  getColorDepth(env?: NodeJS.ProcessEnv): number {
    return colorDepth(env);
  }

  hasColors(count?: Loose, env: Loose = count): boolean {
    return 2 ** colorDepth(typeof env === 'object' ? env : undefined) >= (typeof count === 'number' ? count : 16);
  }

  #measure(): void {
    const size = new Uint16Array(4);
    sys.ioctl(this.fd, TIOCGWINSZ, size);
    [this.rows, this.columns] = size;
  }
}

for (const name of ['cursorTo', 'moveCursor', 'clearLine', 'clearScreenDown']) {
  (WriteStream.prototype as Loose)[name] = function control(...args: unknown[]): boolean {
    return readline()[name](this, ...args);
  };
}

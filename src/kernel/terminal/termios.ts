/** Linux's `struct termios`, as the kernel sees it: four words of flags, the discipline, and control characters. */
export const TERMIOS_BYTES = 36;
const CHARACTERS_AT = 17;

export const Input = { INLCR: 0o100, IGNCR: 0o200, ICRNL: 0o400, IXON: 0o2000, IUTF8: 0o40000 } as const;
export const Output = { OPOST: 1, ONLCR: 4 } as const;
export const Local = {
  ISIG: 1,
  ICANON: 2,
  ECHO: 0o10,
  ECHOE: 0o20,
  ECHOK: 0o40,
  ECHONL: 0o100,
  NOFLSH: 0o200,
  TOSTOP: 0o400,
  ECHOCTL: 0o1000,
  ECHOKE: 0o4000,
  IEXTEN: 0o100000,
} as const;
export const Key = {
  interrupt: 0,
  quit: 1,
  erase: 2,
  kill: 3,
  endOfFile: 4,
  time: 5,
  min: 6,
  start: 8,
  stop: 9,
  suspend: 10,
  endOfLine: 11,
  reprint: 12,
  eraseWord: 14,
  literalNext: 15,
} as const;

const B38400_CS8_CREAD = 0o277;
const DEFAULT_CHARACTERS = [3, 28, 127, 21, 4, 0, 1, 0, 17, 19, 26, 0, 18, 15, 23, 22];

export class Termios {
  readonly bytes = new Uint8Array(TERMIOS_BYTES);
  readonly #words = new DataView(this.bytes.buffer);

  /** As `stty sane` leaves it, or with `translatesNewlines` false, with output passed unchanged. */
  constructor(translatesNewlines: boolean) {
    const { ISIG, ICANON, ECHO, ECHOE, ECHOK, ECHOCTL, ECHOKE, IEXTEN } = Local;
    const flags = [
      Input.ICRNL | Input.IXON | Input.IUTF8,
      translatesNewlines ? Output.OPOST | Output.ONLCR : 0,
      B38400_CS8_CREAD,
      ISIG | ICANON | ECHO | ECHOE | ECHOK | ECHOCTL | ECHOKE | IEXTEN,
    ];
    for (const [at, word] of flags.entries()) this.#words.setUint32(4 * at, word, true);
    this.bytes.set(DEFAULT_CHARACTERS, CHARACTERS_AT);
  }

  input(flags: number): boolean {
    return this.#has(0, flags);
  }

  output(flags: number): boolean {
    return this.#has(4, flags);
  }

  local(flags: number): boolean {
    return this.#has(12, flags);
  }

  character(key: number): number {
    return this.bytes[CHARACTERS_AT + key];
  }

  /** Zero turns a key off. */
  is(key: number, byte: number): boolean {
    return byte !== 0 && this.character(key) === byte;
  }

  #has(at: number, flags: number): boolean {
    return (this.#words.getUint32(at, true) & flags) === flags;
  }
}

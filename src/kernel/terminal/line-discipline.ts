import { type ByteString, putByteString } from '../../base/bytes.ts';
import { SIGINT, SIGQUIT, SIGTSTP } from '../../base/constants.ts';
import type { Fields, Saved } from '../state/saved.ts';
import { Input, Key, Local, type Termios } from './termios.ts';

const CR = 13;
const LF = 10;
const SIGNAL_KEYS = [
  [Key.interrupt, SIGINT],
  [Key.quit, SIGQUIT],
  [Key.suspend, SIGTSTP],
] as const;
const LAST_CHARACTER = /[^\x80-\xbf]?[\x80-\xbf]{0,3}$/;
const LAST_WORD = /[\w\x80-\xff]*[^\w\x80-\xff]*$/;
/** How much of a line's end the patterns above look at. */
const ERASE_WINDOW = 256;
const isControl = (byte: number): boolean => (byte < 32 && byte !== 9 && byte !== LF) || byte === 127;
const CONTROLS = /[^\t\n -~\x80-\xff]/g;
const withCaret = (control: string): string => `^${String.fromCharCode(control.charCodeAt(0) ^ 0x40)}`;

export interface DisciplineEvents {
  echo(text: ByteString): void;
  signal(signal: number): void;
  setOutputStopped(stopped: boolean): void;
}

/** Turns keys into what programs read: edits lines, echoes and raises signals, as termios(3) describes. */
export class LineDiscipline {
  /** In canonical mode each entry is one read, and an empty one is an end of file. */
  #ready: ByteString[] = [];
  /** How many of them have been read. `shift` takes long on a long array. */
  #taken = 0;
  #readyBytes = 0;
  #line: ByteString = '';
  #nextIsLiteral = false;
  /** In canonical mode, keys past this are dropped. */
  maxLineBytes = Infinity;

  constructor(
    readonly termios: Termios,
    readonly events: DisciplineEvents,
  ) {}

  get canonical(): boolean {
    return this.termios.local(Local.ICANON);
  }

  get readable(): boolean {
    return this.#ready.length > 0;
  }

  get available(): number {
    return this.#readyBytes;
  }

  get heldBytes(): number {
    return this.#readyBytes + this.#line.length;
  }

  flush(): void {
    this.#ready = [];
    this.#readyBytes = this.#taken = 0;
    this.#line = '';
  }

  configure(bytes: Uint8Array): void {
    const wasCanonical = this.canonical;
    this.termios.bytes.set(bytes);
    if (wasCanonical === this.canonical) return;
    const unread = this.#ready.slice(this.#taken).join('') + this.#line;
    this.flush();
    // Keys that were typed ahead in raw mode count as typed now, so that a line sent to `read` ends with its Enter.
    if (this.canonical) this.type(unread);
    else if (unread) this.#offer(unread);
  }

  type(keys: ByteString): void {
    for (let at = 0; at < keys.length; at++) this.#typeOne(keys.charCodeAt(at));
  }

  read(target: Uint8Array, at: number, count: number): number {
    const first = this.#ready[this.#taken];
    const taken = first.slice(0, count);
    putByteString(target, at, taken);
    this.#readyBytes -= taken.length;
    if (taken.length < first.length) this.#ready[this.#taken] = first.slice(count);
    else if (2 * ++this.#taken >= this.#ready.length) {
      this.#ready.splice(0, this.#taken);
      this.#taken = 0;
    }
    return taken.length;
  }

  save(): Fields {
    return { ready: this.#ready.slice(this.#taken), line: this.#line, nextIsLiteral: this.#nextIsLiteral };
  }

  revive(saved: Saved): void {
    for (const text of saved.texts('ready')) this.#offer(text);
    this.#line = saved.text('line');
    this.#nextIsLiteral = saved.flag('nextIsLiteral');
  }

  #offer(text: ByteString): void {
    if (this.canonical || this.#ready.length === 0) this.#ready.push(text);
    else this.#ready[this.#taken] += text;
    this.#readyBytes += text.length;
  }

  #typeOne(typed: number): void {
    const { termios, events } = this;
    if (this.#nextIsLiteral) {
      this.#nextIsLiteral = false;
      this.#append(typed);
      return;
    }
    if (termios.input(Input.IXON) && (termios.is(Key.stop, typed) || termios.is(Key.start, typed))) {
      events.setOutputStopped(termios.is(Key.stop, typed));
      return;
    }
    const signal = termios.local(Local.ISIG) && SIGNAL_KEYS.find(([key]) => termios.is(key, typed))?.[1];
    if (signal) {
      if (!termios.local(Local.NOFLSH)) this.flush();
      events.setOutputStopped(false);
      this.#echoed(typed);
      events.signal(signal);
      return;
    }
    if (typed === CR && termios.input(Input.IGNCR)) return;
    const byte =
      typed === CR && termios.input(Input.ICRNL) ? LF : typed === LF && termios.input(Input.INLCR) ? CR : typed;
    if (this.canonical) this.#edit(byte);
    else this.#offer(this.#echoed(byte));
  }

  #edit(byte: number): void {
    const { termios } = this;
    const extended = termios.local(Local.IEXTEN);
    const tail = (pattern: RegExp): number => pattern.exec(this.#line.slice(-ERASE_WINDOW))?.[0].length ?? 0;
    if (termios.is(Key.erase, byte)) this.#erase(termios.input(Input.IUTF8) ? tail(LAST_CHARACTER) : 1);
    else if (termios.is(Key.kill, byte)) this.#erase(this.#line.length);
    else if (extended && termios.is(Key.eraseWord, byte)) this.#erase(tail(LAST_WORD));
    else if (extended && termios.is(Key.literalNext, byte)) this.#nextIsLiteral = true;
    else if (extended && termios.is(Key.reprint, byte)) this.#echo(`${String.fromCharCode(byte)}\n${this.#line}`);
    else {
      const endOfFile = termios.is(Key.endOfFile, byte);
      const endsLine = endOfFile || byte === LF || termios.is(Key.endOfLine, byte);
      if (!endOfFile) this.#append(byte, endsLine);
      if (!endsLine) return;
      this.#offer(this.#line);
      this.#line = '';
    }
  }

  #append(byte: number, endsLine = false): void {
    const character = this.#echoed(byte);
    if (endsLine || this.#line.length < this.maxLineBytes) this.#line += character;
  }

  #erase(count: number): void {
    const keep = Math.max(0, this.#line.length - count);
    let columns = 0;
    for (const character of this.#line.slice(keep)) {
      const byte = character.charCodeAt(0);
      columns += isControl(byte) ? 2 : (byte & 0xc0) === 0x80 ? 0 : 1;
    }
    this.#line = this.#line.slice(0, keep);
    if (this.termios.local(Local.ECHO | Local.ECHOE)) this.events.echo('\b \b'.repeat(columns));
  }

  #echoed(byte: number): ByteString {
    const character = String.fromCharCode(byte);
    if (byte === LF && this.termios.local(Local.ECHONL | Local.ICANON)) this.events.echo(character);
    else this.#echo(character);
    return character;
  }

  #echo(text: ByteString): void {
    const { termios, events } = this;
    if (termios.local(Local.ECHO)) events.echo(termios.local(Local.ECHOCTL) ? text.replace(CONTROLS, withCaret) : text);
  }
}

import EventEmitter, { on } from 'node:events';
import { StringDecoder } from 'node:string_decoder';
import { stripVTControlCharacters } from 'node:util';
import { nodeError } from '../core/errors.ts';
import { emitKeypressEvents, type Key } from './keys.ts';

/** The keys that have a second name with Ctrl. */
const WITH_CTRL: Readonly<Record<string, string>> = {
  a: 'home',
  e: 'end',
  b: 'left',
  f: 'right',
  p: 'up',
  n: 'down',
  h: 'backspace',
  d: 'delete',
};

export class Interface extends EventEmitter {
  readonly input: Loose;
  readonly output: Loose;
  readonly terminal: boolean;
  readonly history: string[];
  line = '';
  cursor = 0;
  closed = false;
  paused = false;
  #prompt: string;
  #question: { readonly answer: Callback; readonly prompt: string } | undefined;
  #afterReturn = false;
  #historyIndex = -1;
  /** How many rows below the prompt's first the cursor was left. */
  #cursorRow = 0;
  readonly #stopListening: () => void;

  constructor(first: Loose, output?: object, _completer?: unknown, terminal?: boolean) {
    super();
    const options = first?.input ? first : { input: first, output, terminal };
    this.input = options.input;
    this.output = options.output;
    this.terminal = Boolean(options.terminal ?? this.output?.isTTY);
    this.history = options.history ?? [];
    this.#prompt = options.prompt ?? '> ';
    const decoder = new StringDecoder();
    const listeners: [string, Callback][] = [
      this.terminal
        ? ['keypress', (text: string, key: Key): void => this.#press(text, key)]
        : ['data', (chunk: Buffer): void => this.#take(decoder.write(chunk))],
      ['error', (error: Error): boolean => this.emit('error', error)],
      ['end', (): unknown => [this.line && this.emit('line', this.line), this.close()]],
    ];
    if (this.terminal) {
      emitKeypressEvents(this.input);
      this.input.setRawMode?.(true);
    }
    for (const [name, listener] of listeners) this.input.on(name, listener);
    this.#stopListening = (): void => {
      for (const [name, listener] of listeners) this.input.removeListener(name, listener);
    };
    options.signal?.addEventListener('abort', (): void => this.close());
    this.input.resume();
  }

  setPrompt(prompt: string): void {
    this.#prompt = prompt;
  }

  getPrompt(): string {
    return this.#prompt;
  }

  prompt(preserveCursor?: boolean): void {
    this.resume();
    if (this.terminal) this.#show(this.line, preserveCursor ? this.cursor : 0);
    else this._writeToOutput(this.#prompt);
  }

  question(query: string, options?: Loose, answer: Callback = options): unknown {
    if (this.closed) throw nodeError('ERR_USE_AFTER_CLOSE', 'readline was closed');
    this.#question ??= { answer, prompt: this.#prompt };
    this.#prompt = query;
    return this.prompt();
  }

  write(text: string | null, key?: Key): void {
    this.resume();
    if (!this.terminal) this.#take(text ?? '');
    else if (key) this.#press(text ?? undefined, key);
    else
      for (const character of text ?? '')
        this.#press(character, { name: /[\r\n]/.test(character) ? 'enter' : undefined });
  }

  getCursorPos(): { rows: number; cols: number } {
    return this.#placeOf(this.#prompt + this.line.slice(0, this.cursor));
  }

  pause(): this {
    return this.#setPaused(true);
  }

  resume(): this {
    return this.#setPaused(false);
  }

  close(): void {
    if (this.closed) return;
    this.pause();
    if (this.terminal) this.input.setRawMode?.(false);
    this.closed = true;
    this.#stopListening();
    this.emit('close');
  }

  /** Scripts replace this to hide a password. */
  _writeToOutput(text: string): void {
    this.output?.write(text);
  }

  [Symbol.asyncIterator](): AsyncGenerator<string> {
    const events = on(this, 'line', { close: ['close'] });
    return (async function* lines(): AsyncGenerator<string> {
      for await (const [line] of events) yield line;
    })();
  }

  #setPaused(paused: boolean): this {
    if (paused === this.paused) return this;
    this.paused = paused;
    this.input[paused ? 'pause' : 'resume']();
    this.emit(paused ? 'pause' : 'resume');
    return this;
  }

  #take(text: string): void {
    const parts = (this.#afterReturn && text.startsWith('\n') ? text.slice(1) : text).split(
      text.includes('\r') ? /\r\n?|\n/ : '\n',
    );
    this.#afterReturn = text.endsWith('\r');
    parts[0] = this.line + parts[0];
    this.line = parts.pop() as string;
    for (const line of parts) this.#deliver(line);
  }

  #deliver(line: string): void {
    const question = this.#question;
    if (!question) return void this.emit('line', line);
    this.#question = undefined;
    this.#prompt = question.prompt;
    question.answer(line);
  }

  #placeOf(text: string): { rows: number; cols: number } {
    const columns = this.output?.columns || Number.MAX_SAFE_INTEGER;
    const widths = stripVTControlCharacters(text)
      .split('\n')
      .map((line: string): number => [...line].length);
    const rows = widths.reduce((total: number, width: number): number => total + Math.floor(width / columns) + 1, -1);
    return { rows, cols: (widths.at(-1) as number) % columns };
  }

  #show(line: string, cursor: number = line.length): void {
    this.line = line;
    this.cursor = Math.max(0, Math.min(cursor, line.length));
    const up = (rows: number): string => (rows > 0 ? `\x1b[${rows}A` : '');
    const end = this.#placeOf(this.#prompt + line);
    const { rows, cols } = this.getCursorPos();
    this.output?.write(`${up(this.#cursorRow)}\x1b[1G\x1b[0J`);
    this._writeToOutput(this.#prompt + line);
    this.output?.write(`${end.cols === 0 && end.rows > 0 ? ' ' : ''}${up(end.rows - rows)}\x1b[${cols + 1}G`);
    this.#cursorRow = rows;
  }

  #submit(): void {
    const { line } = this;
    this.output?.write('\r\n');
    if (line.trim() && line !== this.history[0]) this.history.unshift(line);
    this.line = '';
    this.cursor = this.#cursorRow = 0;
    this.#historyIndex = -1;
    this.#deliver(line);
  }

  #recall(step: number): void {
    this.#historyIndex = Math.max(-1, Math.min(this.#historyIndex + step, this.history.length - 1));
    this.#show(this.history[this.#historyIndex] ?? '');
  }

  #insert(text: string): void {
    if (this.cursor < this.line.length)
      return void this.#show(
        this.line.slice(0, this.cursor) + text + this.line.slice(this.cursor),
        this.cursor + text.length,
      );
    this.line += text;
    this.cursor += text.length;
    this.#cursorRow = this.getCursorPos().rows;
    this._writeToOutput(text);
  }

  #press(text: string | undefined, { name = '', ctrl, meta }: Partial<Key>): void {
    const { line, cursor } = this;
    const [before, after] = [line.slice(0, cursor), line.slice(cursor)];
    const keep = (start: string, rest: string): void => this.#show(start + rest, start.length);
    const actions: Record<string, () => unknown> = {
      return: (): void => this.#submit(),
      enter: (): unknown => this.#afterReturn || this.#submit(),
      backspace: (): void => keep(before.replace(/.$/su, ''), after),
      delete: (): unknown => (ctrl && !line ? this.close() : keep(before, after.replace(/^./su, ''))),
      left: (): void => this.#show(line, before.replace(/.$/su, '').length),
      right: (): void => this.#show(line, line.length - after.replace(/^./su, '').length),
      home: (): void => this.#show(line, 0),
      end: (): void => this.#show(line),
      up: (): void => this.#recall(1),
      down: (): void => this.#recall(-1),
      'ctrl-c': (): unknown => this.emit('SIGINT') || this.close(),
      'ctrl-u': (): void => keep('', after),
      'ctrl-k': (): void => keep(before, ''),
      'ctrl-w': (): void => keep(before.replace(/\S*\s*$/, ''), after),
    };
    const action = actions[ctrl ? (WITH_CTRL[name] ?? `ctrl-${name}`) : name];
    if (action) action();
    else if (text && !ctrl && !meta) this.#insert(text);
    this.#afterReturn = name === 'return';
  }
}

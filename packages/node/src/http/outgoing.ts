import { Stream } from 'node:stream';
import { nodeError } from '../core/errors.ts';
import type { Socket } from '../net/socket.ts';
import { toBytes } from '../web/encoding.ts';

type Value = string | number | readonly string[];

const HIGH_WATER_MARK = 16384;

export function requireToken(text: string, what: string = 'Header name'): void {
  if (typeof text === 'string' && /^[\w^`!#$%&'*+.|~-]+$/.test(text)) return;
  throw nodeError('ERR_INVALID_HTTP_TOKEN', `${what} must be a valid HTTP token ["${text}"]`, TypeError);
}

export function validateHeaderValue(name: string, value: unknown): void {
  if (value === undefined)
    throw nodeError('ERR_HTTP_INVALID_HEADER_VALUE', `Invalid value "undefined" for header "${name}"`, TypeError);
  if (/[^\t\x20-\x7e\x80-\xff]/.test(`${value}`))
    throw nodeError('ERR_INVALID_CHAR', `Invalid character in header content ["${name}"]`, TypeError);
}

/** Headers come as an object, a flat list or a list of pairs. */
export function pairsOf(headers: Loose): [string, Value][] {
  if (!Array.isArray(headers)) return Object.entries(headers ?? {});
  return Array.isArray(headers[0])
    ? headers
    : headers.flatMap((name: string, at: number): [string, Value][] => (at % 2 ? [] : [[name, headers[at + 1]]]));
}

function linesOf(pairs: Iterable<[string, Value]>): string {
  return [...pairs]
    .flatMap(([name, values]: [string, Value]): string[] =>
      [values].flat().map((value: unknown): string => `${name}: ${value}\r\n`),
    )
    .join('');
}

/** What a request and a response share: headers, and a body that is framed as they say. */
export abstract class OutgoingMessage extends Stream {
  socket: Socket | null = null;
  finished = false;
  writable = true;
  writableFinished = false;
  writableNeedDrain = false;
  destroyed = false;
  closed = false;
  chunkedEncoding = false;
  /** The start line and the headers, once they are fixed. Middleware reads it. */
  _header: string | null = null;
  protected hasBody = true;
  /** Known when the whole body is given to `end`. */
  protected wholeLength: number | undefined;
  readonly #headers = new Map<string, [string, Value]>();
  #headerSent = false;
  #trailers = '';
  /** What was written while another message had the socket, or before there was one. */
  #held: [Uint8Array, Callback | undefined][] = [];
  #heldBytes = 0;

  abstract _implicitHeader(): void;

  get headersSent(): boolean {
    return this._header !== null;
  }

  get writableEnded(): boolean {
    return this.finished;
  }

  get connection(): Socket | null {
    return this.socket;
  }

  setHeader(name: string, value: Value): this {
    this.requireUnsent('set');
    requireToken(name);
    validateHeaderValue(name, value);
    this.#headers.set(name.toLowerCase(), [name, value]);
    return this;
  }

  setHeaders(headers: Map<string, Value>): this {
    for (const [name, value] of headers) this.setHeader(name, value);
    return this;
  }

  appendHeader(name: string, value: Value): this {
    return this.setHeader(name, this.hasHeader(name) ? ([this.getHeader(name), value].flat() as string[]) : value);
  }

  removeHeader(name: string): void {
    this.requireUnsent('remove');
    this.#headers.delete(name.toLowerCase());
  }

  getHeader(name: string): Value | undefined {
    return this.#headers.get(name.toLowerCase())?.[1];
  }

  hasHeader(name: string): boolean {
    return this.#headers.has(name.toLowerCase());
  }

  getHeaderNames(): string[] {
    return [...this.#headers.keys()];
  }

  getHeaders(): Record<string, Value> {
    const entries = this.getHeaderNames().map((name: string): unknown[] => [name, this.getHeader(name)]);
    return Object.setPrototypeOf(Object.fromEntries(entries), null);
  }

  addTrailers(trailers: object): void {
    for (const [name, value] of pairsOf(trailers)) {
      requireToken(name, 'Trailer name');
      validateHeaderValue(name, value);
    }
    this.#trailers = linesOf(pairsOf(trailers));
  }

  flushHeaders(): void {
    this.#send([]);
  }

  write(chunk: unknown, encoding?: Loose, callback?: Callback): boolean {
    if (typeof encoding === 'function') return this.write(chunk, undefined, encoding);
    if (!this.finished) return this.#send([toBytes(chunk, encoding, 'chunk')], callback);
    const error = nodeError('ERR_STREAM_WRITE_AFTER_END', 'write after end');
    process.nextTick((): unknown => [callback?.(error), this.closed || this.emit('error', error)]);
    return false;
  }

  end(...args: Loose[]): this {
    const callback = args.find((given: unknown): boolean => typeof given === 'function');
    const [chunk, encoding] = args.map((given: unknown): Loose => (given === callback ? undefined : given));
    if (this.finished) return this;
    const bytes = toBytes(chunk ?? '', encoding, 'chunk');
    if (callback) this.once('finish', callback);
    this.wholeLength = bytes.length;
    this.#send(
      [bytes],
      (error?: Error): unknown => error || Object.assign(this, { writableFinished: true }).emit('finish'),
      true,
    );
    this.finished = true;
    return this;
  }

  setTimeout(milliseconds: number, callback?: Callback): this {
    if (callback) this.once('timeout', callback);
    const start = (socket: Socket): unknown =>
      socket.setTimeout(milliseconds, (): boolean => this.emit('timeout', socket));
    if (this.socket) start(this.socket);
    else this.once('socket', start);
    return this;
  }

  cork(): void {
    this.socket?.cork();
  }

  uncork(): void {
    this.socket?.uncork();
  }

  destroy(error?: Error): this {
    this.destroyed = true;
    if (this.socket) this.socket.destroy(error);
    else this.once('socket', (socket: Socket): unknown => socket.destroy(error));
    return this;
  }

  assignSocket(socket: Socket): void {
    this.socket = socket;
    socket.on('drain', this.#drain);
    this.emit('socket', socket);
    for (const [bytes, callback] of this.#held.splice(0)) socket.write(bytes, callback);
    if (!socket.writableNeedDrain) this.#drain();
  }

  /** Its part in the connection is over. */
  release(): void {
    if (this.closed) return;
    this.socket?.off('drain', this.#drain);
    this.closed = this.destroyed = true;
    process.nextTick((): boolean => this.emit('close'));
  }

  protected requireUnsent(verb: string): void {
    if (this.headersSent)
      throw nodeError('ERR_HTTP_HEADERS_SENT', `Cannot ${verb} headers after they are sent to the client`);
  }

  /** The header that says where the body ends, if the script set none. */
  protected framing(mayChunk: boolean): Record<string, Value> {
    this.chunkedEncoding = this.hasBody && /chunked/i.test(`${this.getHeader('transfer-encoding')}`);
    if (!this.hasBody || this.hasHeader('content-length') || this.hasHeader('transfer-encoding')) return {};
    if (this.wholeLength !== undefined && !this.hasHeader('trailer')) return { 'Content-Length': this.wholeLength };
    this.chunkedEncoding = mayChunk;
    return mayChunk ? { 'Transfer-Encoding': 'chunked' } : {};
  }

  protected fixHeader(startLine: string, defaults: Record<string, Value>): void {
    const missing = pairsOf(defaults).filter(([name]: [string, Value]): boolean => !this.hasHeader(name));
    this._header = `${startLine}\r\n${linesOf([...this.#headers.values(), ...missing])}\r\n`;
  }

  readonly #drain = (): void => {
    if (!this.writableNeedDrain) return;
    this.writableNeedDrain = false;
    this.emit('drain');
  };

  #send([body]: Uint8Array[], callback?: Callback, last: boolean = false): boolean {
    if (!this._header) this._implicitHeader();
    const parts: (string | Uint8Array)[] = this.#headerSent ? [] : [this._header as string];
    this.#headerSent = true;
    if (this.hasBody && body?.length)
      parts.push(...(this.chunkedEncoding ? [`${body.length.toString(16)}\r\n`, body, '\r\n'] : [body]));
    if (last && this.chunkedEncoding) parts.push(`0\r\n${this.#trailers}\r\n`);
    const bytes = Buffer.concat(parts.map((part: string | Uint8Array): Uint8Array => toBytes(part, 'latin1')));
    if (this.socket) this.writableNeedDrain = !this.socket.writable || !this.socket.write(bytes, callback);
    else {
      this.#held.push([bytes, callback]);
      this.#heldBytes += bytes.length;
      this.writableNeedDrain = this.#heldBytes >= HIGH_WATER_MARK;
    }
    return !this.writableNeedDrain;
  }
}

import { HTTPParser } from 'http-parser-js';

/** What is used of Node's Buffer. `toString` must give one character for each byte. */
export interface ParserInput extends Uint8Array {
  toString(encoding?: 'latin1', start?: number, end?: number): string;
}

export interface ParsedHead {
  /** A request has these two, and a response the next two. */
  readonly method?: string;
  readonly target?: string;
  readonly status?: number;
  readonly reason?: string;
  readonly majorVersion: number;
  readonly minorVersion: number;
  /** Names and values in turn, as they were sent. */
  readonly headers: string[];
  readonly keepAlive: boolean;
  readonly upgrade: boolean;
}

export interface MessageListener {
  /** `bodiless` overrules the headers, as for the response to HEAD. With `last`, what follows is not HTTP. */
  head(head: ParsedHead): 'bodiless' | 'last' | undefined;
  body(piece: Uint8Array): void;
  end(trailers: string[]): void;
}

type State = 'head' | 'sized' | 'until-close' | 'chunk-size' | 'chunk' | 'chunk-end' | 'trailers' | 'over';

const LINE_FEED = 10;
const BLANKS = [9, 32];
/** Tells the library to stop after the head. */
const STOP = 2;
const CHUNK_SIZE = /^([\da-f]{1,13})[ \t]*(;|$)/i;
const TRAILER = /^([^:\s]+):(.*)$/;

const fault = (code: string, message: string): Error => Object.assign(new Error(message), { code });

/**
 * Parses HTTP/1 messages. http-parser-js reads each head. Bodies are framed here, since it takes a size that is not a
 * number for the end of the body, and never returns from a negative one.
 */
export class HttpParser {
  #state: State = 'head';
  #library: InstanceType<typeof HTTPParser> | undefined;
  #head: ParsedHead | undefined;
  /** Of the body or the chunk. */
  #left = 0;
  #line = '';
  #midLine = false;
  #framingBytes = 0;
  #trailers: string[] = [];

  /** `maxFramingBytes` may come without a byte of a body: a head, a chunk's size or the trailers. */
  constructor(
    readonly kind: 'REQUEST' | 'RESPONSE',
    readonly listener: MessageListener,
    readonly maxFramingBytes: number,
  ) {}

  /** Returns how many bytes were HTTP, or what is wrong with them. */
  feed(input: ParserInput): number | Error {
    let at = 0;
    while (at < input.length && this.#state !== 'over') {
      const inBody = this.#state === 'sized' || this.#state === 'chunk' || this.#state === 'until-close';
      const next = inBody ? this.#takeBody(input, at) : this.#takeLine(input, at);
      if (next instanceof Error) {
        this.#state = 'over';
        return next;
      }
      at = next;
    }
    return at;
  }

  /** The connection has closed, which ends a response that has no length. */
  finish(): void {
    if (this.#state === 'until-close') this.#end('over');
  }

  #takeBody(input: ParserInput, at: number): number {
    const piece = input.subarray(at, Math.min(input.length, at + this.#left));
    this.#left -= piece.length;
    this.#framingBytes = 0;
    this.listener.body(piece);
    if (this.#left === 0 && this.#state === 'chunk') this.#state = 'chunk-end';
    else if (this.#left === 0) this.#end('head');
    return at + piece.length;
  }

  /** Takes a line, or as much of it as has come. */
  #takeLine(input: ParserInput, at: number): number | Error {
    const end = input.indexOf(LINE_FEED, at) + 1 || input.length;
    this.#framingBytes += end - at;
    if (this.#framingBytes > this.maxFramingBytes)
      return fault('HPE_HEADER_OVERFLOW', `the headers are over ${this.maxFramingBytes} bytes`);
    // Folded lines are obsolete, and take the library quadratic time.
    if (!this.#midLine && BLANKS.includes(input[at]))
      return fault('HPE_INVALID_HEADER_TOKEN', 'a line starts with white space');
    this.#midLine = input[end - 1] !== LINE_FEED;
    if (this.#state === 'head') return this.#takeHead(input, at, end) ?? end;
    this.#line += input.toString('latin1', at, end);
    if (this.#midLine) return end;
    const line = this.#line.replace(/\r?\n$/, '');
    this.#line = '';
    return this.#takeChunkLine(line) ?? end;
  }

  #takeHead(input: ParserInput, at: number, end: number): Error | undefined {
    this.#library ??= this.#newLibrary();
    const outcome = this.#library.execute(input as never, at, end - at);
    if (outcome instanceof Error) return outcome;
    const head = this.#head;
    this.#head = undefined;
    return head && this.#begin(head);
  }

  #newLibrary(): InstanceType<typeof HTTPParser> {
    const library = new HTTPParser(this.kind);
    library.maxHeaderSize = Infinity;
    library[HTTPParser.kOnHeadersComplete] = (info): number => {
      this.#head = {
        method: HTTPParser.methods[info.method],
        target: info.url,
        status: info.statusCode,
        reason: info.statusMessage,
        majorVersion: info.versionMajor,
        minorVersion: info.versionMinor,
        headers: info.headers,
        keepAlive: info.shouldKeepAlive,
        upgrade: info.upgrade,
      };
      return STOP;
    };
    return library;
  }

  /** RFC 9112, 6.3. */
  #begin(head: ParsedHead): Error | undefined {
    const { headers, status = 200 } = head;
    const last = (name: string): string | undefined =>
      headers.findLast((_, at) => at % 2 === 1 && headers[at - 1].toLowerCase() === name);
    const [length, coding] = [last('content-length'), last('transfer-encoding')];
    const chunked = /(^|[ ,])chunked$/i.test(coding ?? '');
    if (!/^\d{1,15}$/.test(length ?? '0')) return fault('HPE_INVALID_CONTENT_LENGTH', 'Content-Length is not a number');
    if (coding !== undefined && !chunked && this.kind === 'REQUEST')
      return fault('HPE_INVALID_TRANSFER_ENCODING', 'Transfer-Encoding is not chunked');
    this.#library = undefined;
    this.#left = coding === undefined ? Number(length ?? (this.kind === 'REQUEST' ? 0 : Infinity)) : Infinity;
    const wanted = this.listener.head(head);
    if (wanted === 'last') this.#end('over');
    else if (wanted || this.#left === 0 || status < 200 || status === 204 || status === 304) this.#end('head');
    else if (chunked) this.#state = 'chunk-size';
    else this.#state = this.#left === Infinity ? 'until-close' : 'sized';
    return undefined;
  }

  #takeChunkLine(line: string): Error | undefined {
    if (this.#state === 'chunk-size') {
      const size = CHUNK_SIZE.exec(line)?.[1];
      if (!size) return fault('HPE_INVALID_CHUNK_SIZE', 'a chunk has no valid size');
      this.#left = Number.parseInt(size, 16);
      this.#state = this.#left > 0 ? 'chunk' : 'trailers';
    } else if (this.#state === 'chunk-end') {
      if (line) return fault('HPE_STRICT', 'a chunk is longer than its size');
      this.#state = 'chunk-size';
    } else if (line) {
      const trailer = TRAILER.exec(line);
      if (!trailer) return fault('HPE_INVALID_HEADER_TOKEN', 'a trailer is not valid');
      this.#trailers.push(trailer[1], trailer[2].trim());
    } else this.#end('head');
    return undefined;
  }

  #end(next: State): void {
    this.#state = next;
    this.#framingBytes = 0;
    this.listener.end(this.#trailers.splice(0));
  }
}

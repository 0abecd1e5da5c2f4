import { HTTPParser } from 'http-parser-js';
import { toByteString } from '../../base/bytes.ts';
import type { HostSocket } from './host-socket.ts';

/** The most that may come without a byte of the body: a head, a chunk's size or the trailers. */
const MAX_FRAMING_BYTES = 80 * 1024;

export interface MessageHead {
  readonly method: string;
  readonly target: string;
  readonly status: number;
  readonly reason: string;
  /** Of HTTP/1. */
  readonly minorVersion: number;
  readonly headers: Headers;
}

/** What the parser uses of Node's Buffer. */
class ParserInput extends Uint8Array {
  override toString(_encoding?: string, start?: number, end?: number): string {
    return toByteString(this.subarray(start, end));
  }

  override slice(start: number, end: number): Uint8Array<ArrayBuffer> {
    return new Uint8Array(this.buffer, this.byteOffset + start, end - start);
  }
}

/** The parser trusts sizes, and would go round in circles on a negative one. Folded lines take it quadratic time. */
function checkLine(state: string, line: string): void {
  if (state === 'BODY_CHUNKHEAD' && !/^[\da-f]{1,13}[ \t]*(;|$)/i.test(line))
    throw new Error('a chunk has no valid size');
  if (/^[ \t]/.test(line)) throw new Error('a line starts with white space');
}

function toHeaders(list: readonly string[]): Headers {
  const headers = new Headers();
  for (let at = 0; at < list.length; at += 2) headers.append(list[at], list[at + 1]);
  if (!/^\d{1,15}$/.test(headers.get('content-length') ?? '0')) throw new Error('Content-Length is not a number');
  if (!/^chunked$/i.test(headers.get('transfer-encoding') ?? 'chunked'))
    throw new Error('Transfer-Encoding is not chunked');
  if (headers.has('transfer-encoding')) headers.delete('content-length');
  return headers;
}

/** Reads one HTTP/1 message, and no faster than it is asked for. Interim responses are passed over. */
export class HttpReader {
  readonly #parser: InstanceType<typeof HTTPParser>;
  #head: MessageHead | undefined;
  readonly #pieces: Uint8Array[] = [];
  #complete = false;
  #framingBytes = 0;

  /** `bodiless` is for the response to HEAD. */
  constructor(
    readonly socket: Pick<HostSocket, 'read'>,
    kind: 'REQUEST' | 'RESPONSE',
    bodiless = false,
  ) {
    const parser = new HTTPParser(kind);
    const internals = parser as unknown as { state: string; consumeLine(): string | undefined };
    const consumeLine = internals.consumeLine.bind(parser);
    internals.consumeLine = (): string | undefined => {
      const line = consumeLine();
      if (line !== undefined) checkLine(internals.state, line);
      return line;
    };
    parser[HTTPParser.kOnHeadersComplete] = (info): number => {
      const { method, url: target, statusCode: status, statusMessage: reason, versionMinor: minorVersion } = info;
      if (this.#complete) return 2;
      if (status < 200 && status !== 101) return 1;
      const headers = toHeaders(info.headers);
      this.#head = { method: HTTPParser.methods[method], target, status, reason, minorVersion, headers };
      return Number(bodiless || status === 204 || status === 304);
    };
    parser[HTTPParser.kOnBody] = (piece): void => {
      this.#pieces.push(piece);
    };
    parser[HTTPParser.kOnMessageComplete] = (): void => {
      this.#complete = this.#head !== undefined;
    };
    this.#parser = parser;
  }

  async head(): Promise<MessageHead> {
    while (!this.#head) await this.#advance();
    return this.#head;
  }

  /** The pieces of the body that have come since the last call. None means the end. */
  async pieces(): Promise<Uint8Array[]> {
    while (this.#pieces.length === 0 && !this.#complete) await this.#advance();
    return this.#pieces.splice(0);
  }

  async #advance(): Promise<void> {
    const { buffer, byteOffset, length } = await this.socket.read();
    const input = new ParserInput(buffer as ArrayBuffer, byteOffset, length);
    const outcome = length > 0 ? this.#parser.execute(input as unknown as never) : this.#parser.finish();
    if (this.#complete) return;
    if (length === 0) throw new Error('the connection closed before the end of the message');
    if (outcome instanceof Error) throw outcome;
    this.#framingBytes = this.#pieces.length > 0 ? 0 : this.#framingBytes + length;
    if (this.#framingBytes > MAX_FRAMING_BYTES) throw new Error(`the headers are over ${MAX_FRAMING_BYTES} bytes`);
  }
}

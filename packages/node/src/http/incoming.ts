import { Readable } from 'node:stream';
import { HTTPParser } from 'http-parser-js';
import { HttpParser, type ParsedHead } from '../../../../src/base/http-parser.ts';
import { nodeError } from '../core/errors.ts';
import type { Socket } from '../net/socket.ts';

HTTPParser.encoding = 'latin1';

const MAX_HEAD_BYTES = 80 * 1024;

/** When one of these is repeated, the first counts. */
const SINGLE = new Set(
  `age authorization content-length content-type etag expires from host if-modified-since if-unmodified-since last-modified
  location max-forwards proxy-authorization referer retry-after server user-agent`.split(/\s+/),
);

function foldHeaders(raw: readonly string[]): Record<string, Loose> {
  const headers = new Map<string, Loose>();
  for (let at = 0; at < raw.length; at += 2) {
    const [name, value] = [raw[at].toLowerCase(), raw[at + 1]];
    const known = headers.get(name);
    if (name === 'set-cookie') headers.set(name, [...(known ?? []), value]);
    else if (known === undefined) headers.set(name, value);
    else if (!SINGLE.has(name)) headers.set(name, `${known}${name === 'cookie' ? ';' : ','} ${value}`);
  }
  return Object.fromEntries(headers);
}

export class IncomingMessage extends Readable {
  httpVersion = '1.1';
  httpVersionMajor = 1;
  httpVersionMinor = 1;
  headers: Record<string, Loose> = {};
  rawHeaders: string[] = [];
  trailers: Record<string, Loose> = {};
  rawTrailers: string[] = [];
  method: string | null = null;
  url = '';
  statusCode: number | null = null;
  statusMessage: string | null = null;
  complete = false;
  aborted = false;
  upgrade = false;
  shouldKeepAlive = false;

  constructor(public socket: Socket) {
    super();
  }

  get connection(): Socket {
    return this.socket;
  }

  setTimeout(milliseconds: number, callback?: Callback): this {
    this.socket.setTimeout(milliseconds, callback);
    return this;
  }

  override _read(): void {
    if (!this.complete) this.socket?.resume();
  }

  override _destroy(error: Error | null, done: Callback): void {
    if (!this.complete) {
      this.aborted = true;
      this.emit('aborted');
      this.socket?.destroy();
    }
    done(this.listenerCount('error') > 0 ? error : null);
  }
}

export interface Reader {
  readonly kind: 'REQUEST' | 'RESPONSE';
  /** For the response to a HEAD request. */
  readonly bodiless?: boolean;
  readonly Message?: typeof IncomingMessage;
  wantsUpgrade(message: IncomingMessage): boolean;
  onUpgrade(message: IncomingMessage, head: Buffer): void;
  onMessage(message: IncomingMessage): void;
  onComplete?(message: IncomingMessage): void;
  onError(error: Error): void;
}

/** Parses all that arrives on a socket. */
export function readMessages(socket: Socket, reader: Reader): void {
  let message: IncomingMessage;

  function head(parsed: ParsedHead): 'bodiless' | 'last' | undefined {
    message = Object.assign(new (reader.Message ?? IncomingMessage)(socket), {
      httpVersion: `${parsed.majorVersion}.${parsed.minorVersion}`,
      httpVersionMajor: parsed.majorVersion,
      httpVersionMinor: parsed.minorVersion,
      headers: foldHeaders(parsed.headers),
      rawHeaders: parsed.headers,
      method: parsed.method ?? null,
      url: parsed.target ?? '',
      statusCode: parsed.status ?? null,
      statusMessage: parsed.reason ?? null,
      shouldKeepAlive: parsed.keepAlive,
    });
    message.upgrade = parsed.upgrade && reader.wantsUpgrade(message);
    if (message.upgrade) return 'last';
    reader.onMessage(message);
    return reader.bodiless ? 'bodiless' : undefined;
  }

  function end(rawTrailers: string[]): void {
    Object.assign(message, { rawTrailers, trailers: foldHeaders(rawTrailers), complete: true }).push(null);
    socket.resume();
    if (!message.upgrade) reader.onComplete?.(message);
  }

  const body = (piece: Uint8Array): unknown => message.push(piece) || socket.pause();
  const parser = new HttpParser(reader.kind, { head, body, end }, MAX_HEAD_BYTES);

  function onData(chunk: Buffer): void {
    const used = parser.feed(chunk);
    if (used instanceof Error) {
      socket.off('data', onData);
      reader.onError(Object.assign(used, { message: `Parse Error: ${used.message}` }));
    } else if (message?.upgrade) {
      Object.assign(socket.off('data', onData), { readableFlowing: null });
      reader.onUpgrade(message, chunk.subarray(used));
    }
  }

  socket.on('data', onData);
  socket.on('end', (): void => parser.finish());
  socket.on(
    'close',
    (): unknown => message && !message.complete && message.destroy(nodeError('ECONNRESET', 'aborted')),
  );
}

import { Readable } from 'node:stream';
import { HTTPParser } from 'http-parser-js';
import { nodeError } from '../core/errors.ts';
import type { Socket } from '../net/socket.ts';

(HTTPParser as Loose).encoding = 'latin1';

/** When one of these is repeated, the first counts. */
const SINGLE = new Set(
  `age authorization content-length content-type etag expires from host if-modified-since if-unmodified-since last-modified
  location max-forwards proxy-authorization referer retry-after server user-agent`.split(/\s+/),
);
/** What `onHeadersComplete` tells the parser. */
const Body = { follows: 0, absent: 1, upgraded: 2 } as const;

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
  const parser: Loose = new HTTPParser(reader.kind);
  let message: IncomingMessage;
  let upgraded = false;

  parser[HTTPParser.kOnHeadersComplete] = (head: Loose): number => {
    message = Object.assign(new (reader.Message ?? IncomingMessage)(socket), {
      httpVersion: `${head.versionMajor}.${head.versionMinor}`,
      httpVersionMajor: head.versionMajor,
      httpVersionMinor: head.versionMinor,
      headers: foldHeaders(head.headers),
      rawHeaders: head.headers,
      method: HTTPParser.methods[head.method] ?? null,
      url: head.url ?? '',
      statusCode: head.statusCode ?? null,
      statusMessage: head.statusMessage ?? null,
      shouldKeepAlive: head.shouldKeepAlive,
    });
    if (!/^\d+$/.test(message.headers['content-length'] ?? '0')) {
      upgraded = true;
      socket.off('data', onData);
      reader.onError(nodeError('HPE_INVALID_CONTENT_LENGTH', 'Parse Error: Invalid character in Content-Length'));
      return Body.upgraded;
    }
    upgraded = message.upgrade = head.upgrade && reader.wantsUpgrade(message);
    if (upgraded) return Body.upgraded;
    head.upgrade = false;
    reader.onMessage(message);
    return reader.bodiless ? Body.absent : Body.follows;
  };
  parser[HTTPParser.kOnHeaders] = (raw: string[]): unknown =>
    Object.assign(message, { rawTrailers: raw, trailers: foldHeaders(raw) });
  parser[HTTPParser.kOnBody] = (chunk: Buffer): unknown => message.push(chunk) || socket.pause();
  parser[HTTPParser.kOnMessageComplete] = (): void => {
    message.complete = true;
    message.push(null);
    socket.resume();
    if (!upgraded) reader.onComplete?.(message);
  };

  function onData(chunk: Buffer): void {
    const used = parser.execute(chunk);
    if (used instanceof Error) {
      socket.off('data', onData);
      reader.onError(Object.assign(used, { message: `Parse Error: ${used.message}` }));
    } else if (upgraded && message.upgrade) {
      Object.assign(socket.off('data', onData), { readableFlowing: null });
      reader.onUpgrade(message, chunk.subarray(used));
    }
  }

  socket.on('data', onData);
  socket.on('end', (): unknown => parser.finish());
  socket.on(
    'close',
    (): unknown => message && !message.complete && message.destroy(nodeError('ECONNRESET', 'aborted')),
  );
}

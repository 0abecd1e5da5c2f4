import { encodeText } from '../../base/bytes.ts';
import * as is from '../../base/checks.ts';
import type { Data } from '../../base/data.ts';
import { abortedError, invalid, messageOf } from '../../base/errors.ts';
import type { SandboxLink } from '../sandbox-link.ts';
import { bytesToSend, type Connection, connectionError, connectToPort } from './connection.ts';
import { HostSocket } from './host-socket.ts';
import { HttpReader } from './http-reader.ts';
import { encodeHead, endToEnd, spelled } from './http-writer.ts';
import { pathRule, TOKEN } from './port-fetch.ts';
import {
  CloseCode,
  closeMessage,
  encodeFrame,
  FrameReader,
  type Message,
  Opcode,
  Violation,
} from './websocket-frames.ts';

export interface WebSocketOptions {
  /** The path to open a WebSocket at. */
  websocket: string;
  /** Subprotocols to offer. */
  protocols?: readonly string[];
  headers?: HeadersInit;
  /** Gives up on the handshake. */
  signal?: AbortSignal;
}

export interface WebSocketEnd {
  /** 1006 if the connection was lost. */
  readonly code: number;
  readonly reason: string;
}

/** RFC 6455's own example. A key guards against caches, and there are none here. */
const KEY = 'dGhlIHNhbXBsZSBub25jZQ==';
const ACCEPT = 's3pPLMBiTxaQ9kYGzzhZRbK+xOo=';
/** So that pings are answered while nobody reads. */
const READ_AHEAD_MESSAGES = 4;
const CLOSE_TIMEOUT_MS = 5000;
const MAX_REASON_BYTES = 123;

const rules: is.Rules<WebSocketOptions> = {
  websocket: pathRule,
  protocols: [
    'an array of words',
    (value) => is.texts[1](value) && (value as string[]).every((one) => TOKEN.test(one)),
  ],
  headers: ['headers', is.isObject],
  signal: is.abortSignal,
};

const isCloseCode = (code: unknown): boolean =>
  Number.isInteger(code) && /^(100[0-37-9]|101[0-4]|[34]\d{3})$/.test(String(code));

function strictText(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new Violation('the server sent text that is not UTF-8', CloseCode.badText);
  }
}

function endIn(payload: Uint8Array): WebSocketEnd {
  if (payload.length === 0) return { code: CloseCode.none, reason: '' };
  const code = payload[0] * 256 + payload[1];
  if (!isCloseCode(code)) throw new Violation('the server closed with a code that is not valid');
  return { code, reason: strictText(payload.subarray(2)) };
}

/** A WebSocket to a server in a sandbox. Each chunk of its streams is one message. */
export class WebSocketConnection {
  readonly readable: ReadableStream<string | Uint8Array>;
  readonly writable: WritableStream<Data>;
  /** It never rejects. */
  readonly closed: Promise<WebSocketEnd>;
  /** The subprotocol that the server chose, or the empty string. */
  readonly protocol: string;
  readonly #port: number;
  readonly #socket: HostSocket;
  #messages: ReadableStreamDefaultController<string | Uint8Array> | undefined;
  #lastWrite: Promise<unknown> = Promise.resolve();
  #closing = false;
  #deadline: ReturnType<typeof setTimeout> | undefined;
  #resume = (): void => {};

  /** `headers` are those of the server's answer to the handshake. */
  constructor(
    port: number,
    socket: HostSocket,
    frames: FrameReader,
    readonly headers: Headers,
  ) {
    this.#port = port;
    this.#socket = socket;
    this.protocol = headers.get('sec-websocket-protocol') ?? '';
    const source: UnderlyingDefaultSource<string | Uint8Array> = {
      start: (controller) => {
        this.#messages = controller;
      },
      pull: () => this.#resume(),
      cancel: () => {
        this.#messages = undefined;
        this.close();
      },
    };
    this.readable = new ReadableStream(source, { highWaterMark: READ_AHEAD_MESSAGES });
    const close = (): void => this.close();
    this.writable = new WritableStream<Data>({ write: (data) => this.#write(data), close, abort: close });
    this.closed = this.#receive(frames).finally(() => {
      this.#closing = true;
      clearTimeout(this.#deadline);
      socket.close();
    });
  }

  /** Starts the closing handshake. Messages that arrive after this are dropped. */
  close(code?: number, reason = ''): void {
    if (code !== undefined) is.check('the code', code, ['one that a WebSocket may close with', isCloseCode]);
    is.check('the reason', reason, is.text);
    const text = encodeText(reason);
    if (text.length > MAX_REASON_BYTES) throw invalid(`the reason must be at most ${MAX_REASON_BYTES} bytes`);
    void this.#sayGoodbye(closeMessage(code ?? (reason ? CloseCode.normal : CloseCode.none), text));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.close();
    await this.closed;
  }

  async #write(data: Data): Promise<void> {
    if (this.#closing) throw connectionError(this.#port, 'it has been closed');
    const opcode = typeof data === 'string' ? Opcode.text : Opcode.binary;
    await this.#send({ opcode, payload: bytesToSend(data) }).catch((error) => {
      throw connectionError(this.#port, error);
    });
  }

  #send(message: Message): Promise<void> {
    const frame = encodeFrame(message);
    const written = this.#lastWrite.then(() => this.#socket.write(frame, true));
    this.#lastWrite = written.catch(() => {});
    return written;
  }

  async #sayGoodbye(message: Message): Promise<void> {
    if (this.#closing) return;
    this.#closing = true;
    this.#resume();
    this.#deadline = setTimeout(() => this.#socket.close(), CLOSE_TIMEOUT_MS);
    await this.#send(message).catch(() => {});
  }

  async #receive(frames: FrameReader): Promise<WebSocketEnd> {
    try {
      for (;;) {
        while (!this.#closing && (this.#messages?.desiredSize ?? 1) <= 0)
          await new Promise<void>((resolve) => {
            this.#resume = resolve;
          });
        const { opcode, payload } = await frames.message();
        if (opcode === Opcode.close) {
          const end = endIn(payload);
          await this.#sayGoodbye({ opcode, payload });
          this.#messages?.close();
          return end;
        }
        if (this.#closing || opcode === Opcode.pong) continue;
        if (opcode === Opcode.ping) await this.#send({ opcode: Opcode.pong, payload }).catch(() => {});
        else this.#messages?.enqueue(opcode === Opcode.text ? strictText(payload) : payload);
      }
    } catch (error) {
      if (error instanceof Violation) await this.#sayGoodbye(closeMessage(error.code));
      // An error would throw away the messages that have not been read.
      this.#messages?.close();
      return { code: CloseCode.lost, reason: messageOf(error) };
    }
  }
}

function handshake(port: number, { websocket, protocols = [], headers: given }: WebSocketOptions): Uint8Array {
  try {
    const url = new URL(`http://localhost:${port}${websocket}`);
    const headers = endToEnd(new Headers(given));
    if (!headers.has('host')) headers.set('host', url.host);
    headers.set('upgrade', 'websocket');
    headers.set('sec-websocket-key', KEY);
    headers.set('sec-websocket-version', '13');
    if (protocols.length > 0) headers.set('sec-websocket-protocol', protocols.join(', '));
    return encodeHead(`GET ${url.pathname}${url.search} HTTP/1.1`, spelled(headers), 'Upgrade');
  } catch (error) {
    throw invalid(messageOf(error));
  }
}

async function openWebSocket(link: SandboxLink, port: number, options: WebSocketOptions): Promise<WebSocketConnection> {
  const { signal, protocols = [] } = options;
  const request = handshake(port, options);
  if (signal?.aborted) throw abortedError(signal);
  const socket = await HostSocket.dial(link, port);
  const giveUp = (): void => socket.close();
  signal?.addEventListener('abort', giveUp);
  try {
    signal?.throwIfAborted();
    await socket.write(request, true);
    const frames = new FrameReader(socket);
    const { status, headers } = await new HttpReader(frames, 'RESPONSE').head();
    if (status !== 101) throw new Error(`the server answered ${status}, and opened no WebSocket`);
    const chosen = headers.get('sec-websocket-protocol');
    if (headers.get('sec-websocket-accept') !== ACCEPT) throw new Error('Sec-WebSocket-Accept is wrong');
    if (headers.has('sec-websocket-extensions') || (chosen !== null && !protocols.includes(chosen)))
      throw new Error('the server chose a subprotocol or an extension that was not offered');
    return new WebSocketConnection(port, socket, frames, headers);
  } catch (error) {
    giveUp();
    throw signal?.aborted ? abortedError(signal) : connectionError(port, error);
  } finally {
    signal?.removeEventListener('abort', giveUp);
  }
}

export async function connect(
  link: SandboxLink,
  port: number,
  options: Partial<WebSocketOptions>,
): Promise<Connection | WebSocketConnection> {
  is.check('the port', port, is.dimension);
  is.checkOptions('connect', options, rules);
  if (options.websocket !== undefined) return openWebSocket(link, port, options as WebSocketOptions);
  const [needless] = Object.entries(options).find(([, value]) => value !== undefined) ?? [];
  if (needless) throw invalid(`the option ${needless} of connect needs the option websocket`);
  return connectToPort(link, port);
}

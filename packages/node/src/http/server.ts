import { STATUS_CODES } from 'unenv/node/internal/http/constants';
import { nodeError } from '../core/errors.ts';
import { Server as NetServer } from '../net/server.ts';
import type { Socket } from '../net/socket.ts';
import { IncomingMessage, readMessages } from './incoming.ts';
import { OutgoingMessage, pairsOf, validateHeaderValue } from './outgoing.ts';

export class ServerResponse extends OutgoingMessage {
  statusCode = 200;
  statusMessage: string | undefined;
  sendDate = true;
  shouldKeepAlive: boolean;

  constructor(public req: IncomingMessage) {
    super();
    this.shouldKeepAlive = req.shouldKeepAlive;
  }

  _implicitHeader(): void {
    this.writeHead(this.statusCode);
  }

  writeContinue(): void {
    this.req.socket.write('HTTP/1.1 100 Continue\r\n\r\n');
  }

  writeHead(code: number, reason?: Loose, headers: unknown = reason): this {
    this.requireUnsent('write');
    const status = Math.trunc(code);
    if (!(status >= 100 && status <= 999))
      throw nodeError('ERR_HTTP_INVALID_STATUS_CODE', `Invalid status code: ${code}`, RangeError);
    this.statusCode = status;
    this.statusMessage =
      typeof reason === 'string' ? reason : this.statusMessage || ((STATUS_CODES as Loose)[status] ?? 'unknown');
    validateHeaderValue('statusMessage', this.statusMessage);
    const pairs = typeof headers === 'string' ? [] : pairsOf(headers);
    for (const [name] of pairs) this.removeHeader(name);
    for (const [name, value] of pairs) this.appendHeader(name, value);

    this.hasBody = this.req.method !== 'HEAD' && status >= 200 && status !== 204 && status !== 304;
    const mayChunk = this.req.httpVersion !== '1.0';
    const framing = this.framing(mayChunk);
    const endsByClosing = this.hasBody && !mayChunk && !this.hasHeader('content-length');
    if (endsByClosing || /close/i.test(`${this.getHeader('connection')}`)) this.shouldKeepAlive = false;
    const seconds = Math.floor(((this.req.socket as Loose)?.server?.keepAliveTimeout ?? 0) / 1000);
    this.fixHeader(`HTTP/1.1 ${status} ${this.statusMessage}`, {
      ...(this.sendDate && { Date: new Date().toUTCString() }),
      Connection: this.shouldKeepAlive ? 'keep-alive' : 'close',
      ...(this.shouldKeepAlive &&
        seconds > 0 &&
        !this.hasHeader('connection') && { 'Keep-Alive': `timeout=${seconds}` }),
      ...framing,
    });
    return this;
  }
}

export class Server extends NetServer {
  timeout = 0;
  keepAliveTimeout = 5000;
  readonly #options: Loose;
  /** The responses that each connection owes, in order. */
  readonly #owed = new Map<Socket, ServerResponse[]>();

  constructor(options?: Loose, onRequest: Loose = options) {
    super({ allowHalfOpen: true });
    this.#options = options ?? {};
    this.keepAliveTimeout = this.#options.keepAliveTimeout ?? this.keepAliveTimeout;
    if (typeof onRequest === 'function') this.on('request', onRequest);
    this.on('connection', (socket: Socket): void => this.#serve(socket));
  }

  setTimeout(milliseconds: number, callback?: Callback): this {
    this.timeout = milliseconds;
    return callback ? this.on('timeout', callback) : this;
  }

  closeIdleConnections(): void {
    for (const [socket, owed] of this.#owed) if (owed.length === 0) socket.destroy();
  }

  closeAllConnections(): void {
    for (const socket of this.#owed.keys()) socket.destroy();
  }

  override close(callback?: Callback): this {
    this.closeIdleConnections();
    return super.close(callback);
  }

  #serve(socket: Socket): void {
    const owed: ServerResponse[] = [];
    this.#owed.set(socket, owed);
    const refuse = (error: Error): void => {
      if (this.emit('clientError', error, socket)) return;
      if (socket.writable && !owed[0]?.headersSent)
        socket.write('HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n');
      socket.destroy();
    };
    const onEnd = (): unknown => socket.destroySoon();
    const onTimeout = (): unknown =>
      owed[0]?.listenerCount('timeout') || this.emit('timeout', socket) || socket.destroy();
    socket.setTimeout(this.timeout).on('error', refuse).on('end', onEnd).on('timeout', onTimeout);
    socket.on('close', (): void => {
      this.#owed.delete(socket);
      for (const response of owed.splice(0)) response.release();
    });
    const eventFor = ({ method }: IncomingMessage): string => (method === 'CONNECT' ? 'connect' : 'upgrade');
    readMessages(socket, {
      kind: 'REQUEST',
      Message: this.#options.IncomingMessage ?? IncomingMessage,
      wantsUpgrade: (request: IncomingMessage): boolean => this.listenerCount(eventFor(request)) > 0,
      onUpgrade: (request: IncomingMessage, head: Buffer): void => {
        this.#owed.delete(socket);
        this.emit(
          eventFor(request),
          request,
          socket.setTimeout(0).off('error', refuse).off('end', onEnd).off('timeout', onTimeout),
          head,
        );
      },
      onMessage: (request: IncomingMessage): void => this.#answer(request, socket, owed),
      onError: refuse,
    });
  }

  #answer(request: IncomingMessage, socket: Socket, owed: ServerResponse[]): void {
    const response: ServerResponse = new (this.#options.ServerResponse ?? ServerResponse)(request);
    socket.setTimeout(this.timeout);
    if (owed.push(response) === 1) response.assignSocket(socket);
    response.once('finish', (): void => {
      if (request.readableFlowing === null) request.resume();
      owed.shift()?.release();
      if (!response.shouldKeepAlive || (!this.listening && owed.length === 0)) socket.destroySoon();
      else if (owed.length > 0) owed[0].assignSocket(socket);
      else socket.setTimeout(this.keepAliveTimeout);
    });
    if (/^100-continue$/i.test(request.headers.expect)) {
      if (this.emit('checkContinue', request, response)) return;
      response.writeContinue();
    }
    this.emit('request', request, response);
  }
}

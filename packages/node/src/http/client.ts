import EventEmitter from 'node:events';
import { abortError, nodeError } from '../core/errors.ts';
import type { Socket } from '../net/socket.ts';
import { connect, gatewayError } from './connect.ts';
import { type IncomingMessage, readMessages } from './incoming.ts';
import { OutgoingMessage, pairsOf, requireToken } from './outgoing.ts';
import { tlsHeader } from './tls-options.ts';

const DEFAULT_PORTS: Readonly<Record<string, number>> = { 'http:': 80, 'https:': 443 };

/** Every request has a connection of its own, so an agent only holds its options. */
export class Agent extends EventEmitter {
  constructor(readonly options: object = {}) {
    super();
  }

  destroy(): void {}
}

export class ClientRequest extends OutgoingMessage {
  readonly method: string;
  readonly protocol: string;
  readonly host: string;
  path: string;
  aborted = false;
  res: IncomingMessage | null = null;
  /** Sent ahead of the rest, once it is known whether the gateway needs a whole URL. */
  #target: string | undefined;
  readonly #tlsHeader: string;

  constructor(options: Loose, onResponse?: Callback) {
    super();
    this.method = options.method?.toUpperCase() ?? 'GET';
    this.protocol = options.protocol ?? 'http:';
    this.host = (options.hostname || options.host || 'localhost').replace(/^\[|\]$/g, '');
    this.path = options.path || '/';
    requireToken(this.method, 'Method');
    if (/[^\x21-\xff]/.test(this.path + this.host))
      throw nodeError('ERR_UNESCAPED_CHARACTERS', 'Request path contains unescaped characters', TypeError);
    // Proxies' agents have this method. To ignore it would send the request another way than was asked.
    if (options.agent?.connect)
      throw nodeError('ERR_NOT_IMPLEMENTED', "An agent's own connection, as to a proxy, is not implemented");
    this.#tlsHeader = this.protocol === 'https:' ? tlsHeader(options, options.agent, this.host) : '';
    const port = Number(options.port || DEFAULT_PORTS[this.protocol]);
    const authority =
      (this.host.includes(':') ? `[${this.host}]` : this.host) +
      (port === DEFAULT_PORTS[this.protocol] ? '' : `:${port}`);
    for (const [name, value] of pairsOf(options.headers)) this.appendHeader(name, value);
    if (!this.hasHeader('host') && options.setHost !== false) this.setHeader('Host', authority);
    if (options.auth && !this.hasHeader('authorization'))
      this.setHeader('Authorization', `Basic ${Buffer.from(options.auth).toString('base64')}`);
    if (onResponse) this.once('response', onResponse);
    if (options.timeout) this.setTimeout(options.timeout);
    const abort = (): unknown => this.destroy(abortError(options.signal));
    if (options.signal?.aborted) abort();
    options.signal?.addEventListener('abort', abort);

    connect(
      { protocol: this.protocol, host: this.host, port, socketPath: options.socketPath },
      (error: Error | null, socket: Socket, viaGateway: boolean, refused?: Error): void => {
        if (error) return void this.#fail(error);
        this.#target = (viaGateway ? `${this.protocol}//${authority}` : '') + this.path;
        this.#listen(socket, refused);
        if (!this.destroyed) socket.write(`${this.method} ${this.#target}`, 'latin1');
        this.assignSocket(socket);
      },
    );
  }

  _implicitHeader(): void {
    const needsNoLength =
      this.wholeLength === 0 && ['GET', 'HEAD', 'DELETE', 'OPTIONS', 'TRACE', 'CONNECT'].includes(this.method);
    this.fixHeader(` HTTP/1.1${this.#tlsHeader}`, {
      Connection: 'close',
      ...(needsNoLength ? {} : this.framing(true)),
    });
  }

  abort(): void {
    this.aborted = true;
    process.nextTick((): boolean => this.emit('abort'));
    this.destroy();
  }

  setNoDelay(): void {}
  setSocketKeepAlive(): void {}

  #fail(error: Error): void {
    if (this.closed) return;
    this.release();
    if (this.res) this.res.destroy(error);
    else this.emit('error', error);
  }

  #listen(socket: Socket, refused?: Error): void {
    const fail = (error: Error): void => {
      if (!this.res?.complete) this.#fail(error);
      socket.destroy();
    };
    socket.on('error', fail);
    socket.on('close', (): void => (this.res ? this.release() : this.#fail(nodeError('ECONNRESET', 'socket hang up'))));
    readMessages(socket, {
      kind: 'RESPONSE',
      bodiless: this.method === 'HEAD',
      wantsUpgrade: (): boolean => this.listenerCount('upgrade') > 0,
      onUpgrade: (response: IncomingMessage, head: Buffer): void => {
        this.res = response;
        this.emit('upgrade', response, socket.off('error', fail), head);
      },
      onMessage: (response: IncomingMessage): void => {
        // The gateway also answers at an allowed loopback address.
        if (response.headers['hermitsh-error']) return void fail(gatewayError(response, refused));
        if ((response.statusCode as number) < 200)
          return void this.emit(response.statusCode === 100 ? 'continue' : 'information', response);
        this.res = Object.assign(response, { req: this });
        if (!this.emit('response', response)) response.resume();
      },
      onComplete: (response: IncomingMessage): unknown => response === this.res && socket.destroy(),
      onError: fail,
    });
  }
}

/** What `http` and `https` both export. */
export function clientFor(protocol: string): Loose {
  const request = (...args: Loose[]): ClientRequest => {
    const isUrl = typeof args[0] === 'string' || (args[0]?.searchParams && args[0].path === undefined);
    const fromUrl = isUrl ? require('node:url').urlToHttpOptions(new URL(args.shift())) : {};
    const options = { ...fromUrl, ...(typeof args[0] === 'object' && args.shift()) };
    if ((options.protocol ?? protocol) !== protocol) {
      throw nodeError(
        'ERR_INVALID_PROTOCOL',
        `Protocol "${options.protocol}" not supported. Expected "${protocol}"`,
        TypeError,
      );
    }
    return new ClientRequest({ ...options, protocol, agent: options.agent ?? client.globalAgent }, args.at(-1));
  };
  const client: Loose = {
    Agent,
    globalAgent: new Agent(),
    request,
    get: (...args: unknown[]): ClientRequest => request(...args).end(),
  };
  return client;
}

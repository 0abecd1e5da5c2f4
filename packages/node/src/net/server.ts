import EventEmitter from 'node:events';
import { describeErrno, nodeError } from '../core/errors.ts';
import { O_CLOEXEC, O_NONBLOCK, POLLIN } from '../core/io.ts';
import { Watcher } from '../core/loop.ts';
import { addressOf, encodeAddress, ipv4Of, placeError, placeIn } from './addresses.ts';
import { SOCKET_TYPE, Socket } from './socket.ts';

const { sys } = native;

const BACKLOG = 511;
const SOL_SOCKET = 1;
const SO_REUSEADDR = 2;
const EADDRNOTAVAIL = -99;

export class Server extends EventEmitter {
  maxConnections: number | undefined;
  protected readonly sockets = new Set<Socket>();
  readonly #allowHalfOpen: boolean;
  #listener: Watcher | undefined;
  #path: string | undefined;
  #referenced = true;

  constructor(options?: Loose, onConnection: Loose = options) {
    super();
    this.#allowHalfOpen = Boolean(options?.allowHalfOpen);
    if (typeof onConnection === 'function') this.on('connection', onConnection);
  }

  get listening(): boolean {
    return this.#listener !== undefined;
  }

  address(): object | string | null {
    return this.#listener ? (this.#path ?? addressOf(this.#listener.fd, 'getsockname') ?? null) : null;
  }

  listen(...args: unknown[]): this {
    if (this.#listener)
      throw nodeError('ERR_SERVER_ALREADY_LISTEN', 'Listen method has been called more than once without closing.');
    const [{ path, host: name, port = 0, signal }, callback] = placeIn(args);
    if (callback) this.once('listening', callback);
    signal?.addEventListener('abort', (): unknown => this.close());
    const host = ipv4Of(name || '0.0.0.0');
    const address = encodeAddress({ path, host, port });
    const fd = sys.socket(address[0], SOCKET_TYPE, 0);
    sys.setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, Int32Array.of(1), Int32Array.BYTES_PER_ELEMENT);
    const result =
      fd < 0 ? fd : !host ? EADDRNOTAVAIL : sys.bind(fd, address, address.length) || sys.listen(fd, BACKLOG);
    if (result < 0) {
      sys.close(fd);
      const error = placeError(result, 'listen', { path, host: host ?? name, port });
      error.message = `listen ${describeErrno(result)} ${path ?? `${host ?? name}:${port}`}`;
      process.nextTick((): boolean => this.emit('error', error));
      return this;
    }
    this.#path = path;
    this.#listener = new Watcher(fd, POLLIN, (): void => this.#accept(fd)).start();
    process.nextTick((): boolean => this.listening && this.emit('listening'));
    return this.#hold(this.#referenced);
  }

  close(callback?: Callback): this {
    const listener = this.#listener;
    if (callback)
      this.once('close', (): unknown =>
        listener ? callback() : callback(nodeError('ERR_SERVER_NOT_RUNNING', 'Server is not running.')),
      );
    if (listener) {
      listener.stop();
      sys.close(listener.fd);
      if (this.#path) sys.unlink(this.#path);
    }
    this.#listener = undefined;
    this.#closeIfDrained();
    return this;
  }

  getConnections(callback: Callback): this {
    process.nextTick(callback, null, this.sockets.size);
    return this;
  }

  ref(): this {
    return this.#hold(true);
  }

  unref(): this {
    return this.#hold(false);
  }

  #hold(referenced: boolean): this {
    this.#referenced = referenced;
    if (this.#listener) this.#listener.referenced = referenced;
    return this;
  }

  #closeIfDrained(): void {
    if (!this.#listener && this.sockets.size === 0) process.nextTick((): boolean => this.emit('close'));
  }

  #accept(listening: number): void {
    const fd = sys.accept4(listening, null, null, O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) return;
    if (this.sockets.size >= (this.maxConnections ?? Number.POSITIVE_INFINITY)) return void sys.close(fd);
    const socket = Object.assign(new Socket({ fd, allowHalfOpen: this.#allowHalfOpen }), { server: this });
    this.sockets.add(socket);
    socket.once('close', (): void => {
      this.sockets.delete(socket);
      this.#closeIfDrained();
    });
    this.emit('connection', socket);
  }
}

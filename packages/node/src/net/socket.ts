import { Duplex } from 'node:stream';
import { abortError, callError, Errno, nodeError } from '../core/errors.ts';
import { CHUNK_BYTES, O_CLOEXEC, O_NONBLOCK, POLLIN, POLLOUT } from '../core/io.ts';
import { complete, Watcher } from '../core/loop.ts';
import { toBuffer } from '../web/encoding.ts';
import { addressOf, encodeAddress, ipv4Of, type Place, placeError, placeIn } from './addresses.ts';

const { sys } = native;

const SOL_SOCKET = 1;
const SO_ERROR = 4;
const SHUT_WR = 1;
const LAST_STANDARD_FD = 2;

export const SOCKET_TYPE = 1 | O_NONBLOCK | O_CLOEXEC;

const incoming = new Uint8Array(CHUNK_BYTES);

/** A stream on any descriptor that can be polled: a socket, a pipe or a terminal. */
export class Socket extends Duplex {
  connecting = false;
  bytesRead = 0;
  bytesWritten = 0;
  timeout: number | undefined;
  #fd = -1;
  #reader: Watcher | undefined;
  #writer: Watcher | undefined;
  #referenced = true;
  #wantsInput = false;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor({ fd, ...options }: Loose = {}) {
    super({ allowHalfOpen: false, ...options });
    if (fd === undefined) return;
    this.#fd = fd;
    // Standard input is shared with other processes, so nothing is taken from it until it is asked for.
    if (fd > LAST_STANDARD_FD && options.readable !== false) this.read(0);
    else
      this.on('pause', (): void => this.#reader?.stop()).on('resume', (): unknown => this.#wantsInput && this._read());
  }

  /** For handing the stream to a child process. */
  get descriptor(): number {
    return this.#fd;
  }

  get pending(): boolean {
    return this.#fd < 0 || this.connecting;
  }

  get readyState(): string {
    if (this.connecting) return 'opening';
    return this.readable ? (this.writable ? 'open' : 'readOnly') : this.writable ? 'writeOnly' : 'closed';
  }

  get remoteAddress(): string | undefined {
    return addressOf(this.#fd, 'getpeername')?.address;
  }

  get remotePort(): number | undefined {
    return addressOf(this.#fd, 'getpeername')?.port;
  }

  get remoteFamily(): string | undefined {
    return addressOf(this.#fd, 'getpeername')?.family;
  }

  get localAddress(): string | undefined {
    return addressOf(this.#fd, 'getsockname')?.address;
  }

  get localPort(): number | undefined {
    return addressOf(this.#fd, 'getsockname')?.port;
  }

  address(): object {
    return addressOf(this.#fd, 'getsockname') ?? {};
  }

  connect(...args: unknown[]): this {
    const [{ path, host = 'localhost', port, timeout, signal }, callback] = placeIn(args);
    if (callback) this.once('connect', callback);
    if (timeout) this.setTimeout(timeout);
    signal?.addEventListener('abort', (): unknown => this.destroy(abortError(signal)));
    this.connecting = true;
    if (path || ipv4Of(host)) this.#connectTo({ path, host: ipv4Of(host), port });
    else
      require('node:dns').lookup(host, (error: Error | null, found: string): unknown =>
        error ? this.destroy(error) : this.#connectTo({ host: found, port }),
      );
    return this;
  }

  setTimeout(milliseconds: number, callback?: Callback): this {
    clearTimeout(this.#idleTimer);
    this.timeout = milliseconds;
    this.#idleTimer =
      milliseconds > 0 && !this.destroyed
        ? setTimeout((): boolean => this.emit('timeout'), milliseconds).unref()
        : undefined;
    if (callback) this[milliseconds > 0 ? 'once' : 'off']('timeout', callback);
    return this;
  }

  /** The kernel never holds data back, and its connections do not go stale. */
  setNoDelay(): this {
    return this;
  }

  setKeepAlive(): this {
    return this;
  }

  destroySoon(): void {
    this.end((): unknown => this.destroy());
  }

  ref(): this {
    return this.#hold(true);
  }

  unref(): this {
    return this.#hold(false);
  }

  override _read(): void {
    this.#wantsInput = true;
    if (this.pending) return;
    this.#reader ??= new Watcher(this.#fd, POLLIN, (): void => this.#receive());
    this.#reader.start().referenced = this.#referenced;
  }

  override _write(chunk: Buffer, encoding: BufferEncoding, done: Callback): void {
    if (this.connecting) return void this.once('connect', (): void => this._write(chunk, encoding, done));
    if (this.#fd < 0) return void done(nodeError('ERR_SOCKET_CLOSED', 'Socket is closed'));
    const count = sys.write(this.#fd, chunk, chunk.length);
    if (count < 0 && count !== Errno.EAGAIN) return void done(callError(count, 'write'));
    const sent = Math.max(count, 0);
    this.bytesWritten += sent;
    this.#idleTimer?.refresh();
    if (sent === chunk.length) done();
    else this.#whenWritable((): void => this._write(chunk.subarray(sent), encoding, done));
  }

  override _final(done: Callback): void {
    if (this.connecting) return void this.once('connect', (): void => this._final(done));
    sys.shutdown(this.#fd, SHUT_WR);
    done();
  }

  override _destroy(error: Error | null, done: Callback): void {
    this.#reader?.stop();
    this.#writer?.stop();
    clearTimeout(this.#idleTimer);
    if (this.#fd > LAST_STANDARD_FD) sys.close(this.#fd);
    this.#fd = -1;
    this.connecting = false;
    done(error);
  }

  #hold(referenced: boolean): this {
    this.#referenced = referenced;
    if (this.#reader) this.#reader.referenced = referenced;
    return this;
  }

  #whenWritable(then: () => void): void {
    this.#writer = new Watcher(this.#fd, POLLOUT, (): void => {
      this.#writer?.stop();
      then();
    }).start();
  }

  #connectTo(place: Place): void {
    if (this.destroyed) return;
    const address = encodeAddress(place);
    const settle = (result: number): unknown => {
      if (result < 0 || this.destroyed) return this.destroy(placeError(result, 'connect', place));
      this.connecting = false;
      this.emit('connect');
      this.emit('ready');
      return this.#wantsInput ? this._read() : this.read(0);
    };
    this.#fd = sys.socket(address[0], SOCKET_TYPE, 0);
    const result = this.#fd < 0 ? this.#fd : sys.connect(this.#fd, address, address.length);
    if (result !== Errno.EINPROGRESS) return void complete((): unknown => settle(result));
    this.#whenWritable((): void => {
      const failure = new Int32Array(1);
      sys.getsockopt(this.#fd, SOL_SOCKET, SO_ERROR, failure, Int32Array.of(failure.byteLength));
      settle(-failure[0]);
    });
  }

  #receive(): void {
    const count = sys.read(this.#fd, incoming, incoming.length);
    if (count === Errno.EAGAIN || count === Errno.EINTR) return;
    this.#wantsInput = false;
    this.#reader?.stop();
    if (count < 0) return void this.destroy(callError(count, 'read'));
    this.bytesRead += count;
    this.#idleTimer?.refresh();
    this.push(count > 0 ? toBuffer(incoming.slice(0, count)) : null);
    if (count === 0) this.read(0);
  }
}

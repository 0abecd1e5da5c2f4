import { describeErrno, ECONNREFUSED, ECONNRESET, type Errno, isErrno } from '../../base/errno.ts';
import { SandboxError } from '../../base/errors.ts';
import type { SandboxLink } from '../sandbox-link.ts';

/** One message carries no more, so that a large body is never copied whole. */
const PIECE_BYTES = 256 * 1024;

export class ConnectionFailure extends Error {
  constructor(errno: Errno) {
    super(describeErrno(errno).message);
  }
}

/** What carries HTTP: a socket, or TLS over one. */
export type Wire = Pick<HostSocket, 'read' | 'write'>;

/** The host's end of a connection in a sandbox. It may have one read and one write under way. */
export class HostSocket {
  readonly #placement: number;

  static async dial(link: SandboxLink, port: number): Promise<HostSocket> {
    const id = await link.request('dial', [port]);
    if (id === ECONNREFUSED) throw new SandboxError('NOT_FOUND', `nothing in the sandbox listens on port ${port}`);
    if (isErrno(id)) throw new SandboxError('LIMIT', `cannot connect to port ${port}: ${describeErrno(id).message}`);
    return new HostSocket(link, id);
  }

  constructor(
    readonly link: SandboxLink,
    readonly id: number,
  ) {
    this.#placement = link.placement;
  }

  /** No bytes means the end. */
  async read(): Promise<Uint8Array> {
    const bytes = this.#moved ? ECONNRESET : await this.link.request('socketRead', [this.id]);
    if (isErrno(bytes)) throw new ConnectionFailure(bytes);
    return bytes;
  }

  /** `last` marks the end of the host's message. */
  async write(bytes: Uint8Array, last = false): Promise<void> {
    let at = 0;
    do {
      const piece = new Uint8Array(bytes.subarray(at, at + PIECE_BYTES));
      at += PIECE_BYTES;
      const more = !last || at < bytes.length;
      const errno = this.#moved
        ? ECONNRESET
        : await this.link.request('socketWrite', [this.id, piece, more], [piece.buffer]);
      if (errno) throw new ConnectionFailure(errno);
    } while (at < bytes.length);
  }

  /** Resolves when either end has been closed, or the sandbox is gone. */
  async closed(): Promise<void> {
    if (!this.#moved) await this.link.request('socketClosed', [this.id]).catch(() => {});
  }

  /** Says that no more will be written. */
  shutDown(): void {
    if (!this.#moved) this.link.send('socketShutDown', this.id);
  }

  close(): void {
    if (!this.#moved) this.link.send('socketClose', this.id);
  }

  /** The sandbox has started again, so this number may name another socket. */
  get #moved(): boolean {
    return this.link.slot !== undefined && this.link.placement !== this.#placement;
  }
}

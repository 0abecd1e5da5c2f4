import { POLLERR, POLLHUP, POLLIN, POLLOUT } from '../../base/constants.ts';
import {
  EAGAIN,
  ECONNREFUSED,
  EDESTADDRREQ,
  EMSGSIZE,
  ENETUNREACH,
  ENOBUFS,
  ENOTCONN,
  EPERM,
  EPIPE,
  type Errno,
  isErrno,
} from '../../base/errno.ts';
import type { FileServices } from '../files/open-file.ts';
import { checkRoom, type Fields, type Saved } from '../state/saved.ts';
import { WaitQueue } from '../wait-queue.ts';
import {
  type Address,
  AF_UNIX,
  addressIn,
  destination,
  type Family,
  type InetAddress,
  isLocal,
  isV4,
  shownTo,
  source,
  unnamed,
} from './address.ts';
import { SOCKET_BUFFER_BYTES } from './buffer.ts';
import type { Ports } from './ports.ts';
import { Socket } from './socket.ts';
import { POLLRDHUP } from './stream.ts';

const MAX_V4_BYTES = 65_507;
const MAX_V6_BYTES = 65_527;
/** What a datagram costs besides its bytes. It is about Linux's, so about as many fit. */
const DATAGRAM_BYTES = 768;

export interface Datagram {
  readonly bytes: Uint8Array;
  readonly sender: Address | undefined;
}

/** UDP's socket has an address as its peer, and that of AF_UNIX has another socket. */
export type Receiver = InetAddress | DatagramSocket;

export class DatagramSocket extends Socket {
  #peer: Receiver | undefined;
  readonly #inbox: Datagram[] = [];
  #inboxBytes = 0;
  /** The sockets that have found the inbox full. */
  readonly #waitingSenders = new WaitQueue();
  readonly #roomMade = { wake: (): void => this.changed.wakeAll(POLLOUT) };
  #awaited: WaitQueue | undefined;
  #error: Errno | 0 = 0;
  #readShut = false;
  #writeShut = false;
  #isClosed = false;

  constructor(
    kernel: FileServices,
    family: Family,
    flags: number,
    readonly ports: Ports,
  ) {
    super(kernel, family, flags);
  }

  override get takesMessages(): boolean {
    return true;
  }

  override get available(): number {
    return this.#inbox[0]?.bytes.length ?? 0;
  }

  override get localAddress(): Address {
    const own = super.localAddress;
    return this.#peer && !(this.#peer instanceof Socket) ? source(own as InetAddress, this.#peer) : own;
  }

  override get peerAddress(): Address | undefined {
    const peer = this.#peer;
    return peer instanceof Socket ? peer.localAddress : peer && shownTo(this.family, peer);
  }

  override takeError(): Errno | 0 {
    const error = this.#error;
    this.#error = 0;
    return error;
  }

  /** From now on it hears only from `peer`, and sends there by default. Without one, that ends. */
  connect(peer: Receiver | undefined): Errno | 0 {
    this.#peer = undefined;
    const refusal = peer && this.#prepareFor(peer);
    if (refusal) return refusal;
    this.#peer = peer instanceof Socket ? peer : peer && destination(peer);
    return 0;
  }

  send(bytes: Uint8Array, receiver = this.#peer): number | Errno {
    if (!receiver) return this.family === AF_UNIX ? ENOTCONN : EDESTADDRREQ;
    const refusal = this.takeError() || (this.#writeShut ? EPIPE : 0) || this.#prepareFor(receiver);
    if (refusal) return refusal;
    return (
      (receiver instanceof Socket ? this.#sendLocal(bytes, receiver) : this.#sendUdp(bytes, destination(receiver))) ||
      bytes.length
    );
  }

  /** Once reading has been shut down, there is an empty one in place of EAGAIN. */
  receive(peek: boolean): Datagram | Errno {
    const error = this.takeError();
    const datagram = this.#inbox.at(0);
    if (error || !datagram) return error || (this.#readShut ? { bytes: new Uint8Array(), sender: undefined } : EAGAIN);
    if (peek) return datagram;
    this.#inbox.shift();
    this.#count(-(datagram.bytes.length + DATAGRAM_BYTES));
    this.#waitingSenders.wakeAll();
    return datagram;
  }

  override read(_reader: unknown, target: Uint8Array, at: number, count: number): number | Errno {
    const datagram = this.receive(false);
    return isErrno(datagram) ? datagram : copyOut(datagram, target, at, count);
  }

  override write(_writer: unknown, from: Uint8Array, at: number, count: number): number | Errno {
    return this.send(from.subarray(at, at + count));
  }

  override poll(): number {
    const peer = this.#peer;
    const isHeldUp = peer instanceof Socket && this.#mustAwait(peer);
    return (
      (this.#inbox.length > 0 ? POLLIN : 0) |
      (this.#readShut ? POLLIN | POLLRDHUP : 0) |
      (this.#readShut && this.#writeShut ? POLLHUP : 0) |
      (isHeldUp ? 0 : POLLOUT) |
      (this.#error ? POLLERR : 0)
    );
  }

  shutdown(reading: boolean, writing: boolean): Errno | 0 {
    this.#readShut ||= reading;
    this.#writeShut ||= writing;
    this.changed.wakeAll();
    return this.#peer || this.family === AF_UNIX ? 0 : ENOTCONN;
  }

  protected override close(): void {
    this.#isClosed = true;
    this.#peer = undefined;
    this.#inbox.length = 0;
    this.#count(-this.#inboxBytes);
    this.#awaited?.remove(this.#roomMade);
    this.#waitingSenders.wakeAll();
  }

  override save(): Fields {
    const peer = this.#peer instanceof Socket ? { peer: this.#peer } : { peerAddress: this.#peer };
    const state = { readShut: this.#readShut, writeShut: this.#writeShut, error: this.#error };
    return { ...super.save(), ...peer, ...state, inbox: this.#inbox, hasWaited: this.#awaited !== undefined };
  }

  /** One that was closed has no descriptor, and so is closed again. */
  override revive(saved: Saved, kernel: FileServices): void {
    const addressAt = (holder: Saved, key: string): Address | undefined =>
      holder.has(key) ? addressIn(holder.record(key)) : undefined;
    super.revive(saved, kernel);
    this.#peer = saved.objectIfAny('peer', DatagramSocket) ?? (addressAt(saved, 'peerAddress') as InetAddress);
    this.#readShut = saved.flag('readShut');
    this.#writeShut = saved.flag('writeShut');
    this.#error = saved.errno('error');
    for (const datagram of saved.records('inbox'))
      checkRoom(this.#deliver(datagram.bytes('bytes'), addressAt(datagram, 'sender')));
    // Whoever waits for room tries again, and so says for whose.
    if (saved.flag('hasWaited')) saved.later('running', this.#roomMade.wake);
  }

  /** Checks that it may send there, and gives UDP's socket a port if it has none. */
  #prepareFor(receiver: Receiver): Errno | 0 {
    if (receiver instanceof Socket) return receiver.#peer && receiver.#peer !== this ? EPERM : 0;
    if (!isLocal(receiver.host) || !this.speaks(receiver.host)) return ENETUNREACH;
    return this.address ? 0 : this.ports.bind(this, unnamed(this.family) as InetAddress);
  }

  #sendLocal(bytes: Uint8Array, receiver: DatagramSocket): Errno | 0 {
    if (bytes.length > SOCKET_BUFFER_BYTES) return EMSGSIZE;
    if (receiver.#isClosed) {
      if (receiver === this.#peer) this.#peer = undefined;
      return ECONNREFUSED;
    }
    if (receiver.#readShut) return EPIPE;
    if (this.#mustAwait(receiver)) return EAGAIN;
    return receiver.#deliver(bytes, this.address) ? 0 : ENOBUFS;
  }

  /** What finds no room is lost. Only a connected socket learns that nobody was there, at its next call. */
  #sendUdp(bytes: Uint8Array, to: InetAddress): Errno | 0 {
    if (bytes.length > (isV4(to.host) ? MAX_V4_BYTES : MAX_V6_BYTES)) return EMSGSIZE;
    const from = source(this.localAddress as InetAddress, to);
    const hears = (socket: Socket): boolean =>
      !(socket as DatagramSocket).#peer || (socket as DatagramSocket).#isConnectedTo(from);
    const receiver = this.ports.receiverAt(to, hears) as DatagramSocket | undefined;
    if (receiver && receiver.#inboxBytes < SOCKET_BUFFER_BYTES) receiver.#deliver(bytes, from);
    if (receiver || !this.#isConnectedTo(to)) return 0;
    this.#error = ECONNREFUSED;
    this.changed.wakeAll();
    return 0;
  }

  #isConnectedTo({ host, port }: InetAddress): boolean {
    const peer = this.#peer as InetAddress | undefined;
    return peer?.host === host && peer.port === port;
  }

  /** If the receiver is full, this socket is woken once it is not. */
  #mustAwait(receiver: DatagramSocket): boolean {
    if (receiver.#inboxBytes < SOCKET_BUFFER_BYTES) return false;
    this.#awaited?.remove(this.#roomMade);
    this.#awaited = receiver.#waitingSenders;
    this.#awaited.add(this.#roomMade);
    return true;
  }

  #deliver(bytes: Uint8Array, sender: Address | undefined): boolean {
    if (!this.kernel.memory.hasRoomFor(bytes.length + DATAGRAM_BYTES)) return false;
    this.#inbox.push({ bytes: bytes.slice(), sender: sender && shownTo(this.family, sender) });
    this.#count(bytes.length + DATAGRAM_BYTES);
    this.changed.wakeAll(POLLIN);
    return true;
  }

  #count(bytes: number): void {
    this.#inboxBytes += bytes;
    this.kernel.memory.add(bytes);
  }
}

/** Returns how much of it fits. The rest is lost. */
export function copyOut({ bytes }: Datagram, target: Uint8Array, at: number, room: number): number {
  target.set(bytes.subarray(0, room), at);
  return Math.min(room, bytes.length);
}

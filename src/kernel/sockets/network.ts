import type { ByteString } from '../../base/bytes.ts';
import { EAGAIN, ECONNREFUSED, ENOBUFS, type Errno, isErrno } from '../../base/errno.ts';
import type { MemoryAccount } from '../limits.ts';
import type { Fields, Saved } from '../state/saved.ts';
import { type Address, AF_INET, destination, type InetAddress, loopbackLike, shownTo, V4_LOOPBACK } from './address.ts';
import { type PortServices, Ports } from './ports.ts';
import type { Dialed, Routes } from './routes.ts';
import { Socket } from './socket.ts';
import { SocketStream } from './stream.ts';

/** The host's part in a sandbox's sockets. */
export interface NetworkHost {
  portOpened(port: number): void;
  /** A program has connected to /dev/network, or to one of the routes. This is the other end. */
  gatewayOpened(stream: SocketStream, dialed?: Dialed): void;
  /** Answers later with the certificate, in PEM, of the authority that vouches for the gateway. */
  loadAuthority(done: (certificate: ByteString | Errno) => void): void;
  readonly routes: Routes;
  /** A program may be waiting for bytes that the host has yet to send. */
  readonly owesBytes: boolean;
}

/** One sandbox's socket addresses. */
export class Network {
  readonly ports: Ports;
  readonly datagramPorts: Ports;
  /** AF_UNIX sockets, by their inode's number or their abstract name. */
  readonly named = new Map<number | ByteString, Socket>();
  /** What `loadAuthority` gave. It can be asked for again. */
  authority: ByteString | undefined;

  constructor(readonly kernel: PortServices & { readonly memory: MemoryAccount }) {
    this.ports = new Ports(kernel);
    this.datagramPorts = new Ports(kernel);
  }

  /** Puts one end of a new connection in the listener's backlog, and gives the other. */
  call(listener: Socket | undefined, from: Address, to: Address): SocketStream | Errno {
    if (!listener?.backlog) return ECONNREFUSED;
    const { waiting, limit, owner } = listener.backlog;
    if (waiting.length > limit) return EAGAIN;
    const pair = SocketStream.pair(this.kernel.memory, from, shownTo(listener.family, to));
    if (!pair) return ENOBUFS;
    pair[1].owner = owner;
    waiting.push(pair[1]);
    listener.changed.wakeAll();
    return pair[0];
  }

  /** Connects the host to whoever listens on a port, at any address. */
  callFromHost(port: number): SocketStream | Errno {
    const from = this.ports.spare();
    if (isErrno(from)) return from;
    const loopback = { family: AF_INET, host: V4_LOOPBACK, port } as const;
    const usual = this.ports.listenerAt(loopback);
    const listener = usual ?? this.ports.listeners(port).at(0);
    const to = listener && !usual ? destination(listener.address as InetAddress) : loopback;
    return this.call(listener, { ...to, host: loopbackLike(to.host), port: from }, to);
  }

  /** Gives an AF_UNIX socket a name that is free, until it is closed. */
  name(socket: Socket, key: number | ByteString): void {
    this.named.set(key, socket);
    socket.whenClosed(() => this.named.delete(key));
  }

  save(): Fields {
    const named = [...this.named].map(([key, socket]) => ({ socket, [typeof key === 'number' ? 'ino' : 'name']: key }));
    return { ports: this.ports.save(), datagramPorts: this.datagramPorts.save(), named };
  }

  revive(saved: Saved): void {
    this.ports.revive(saved, 'ports');
    this.datagramPorts.revive(saved, 'datagramPorts');
    for (const entry of saved.records('named'))
      this.name(entry.object('socket', Socket), entry.textIfAny('name') ?? entry.int('ino'));
  }
}

import { O_CLOEXEC, O_NONBLOCK, RLIMIT_NOFILE, SIGPIPE } from '../../base/constants.ts';
import {
  BLOCKED,
  EADDRINUSE,
  EAFNOSUPPORT,
  EAGAIN,
  EBADF,
  ECONNREFUSED,
  EINVAL,
  EISCONN,
  ENOBUFS,
  ENOTCONN,
  ENOTSOCK,
  ENOTSUP,
  EPIPE,
  EPROTONOSUPPORT,
  EPROTOTYPE,
  type Errno,
  ESOCKTNOSUPPORT,
  isErrno,
  toNumber,
} from '../../base/errno.ts';
import type { Process } from '../process/process.ts';
import {
  type Address,
  AF_INET,
  AF_INET6,
  AF_UNIX,
  type Family,
  type InetAddress,
  shownTo,
  unnamed,
} from '../sockets/address.ts';
import { type Datagram, DatagramSocket, type Receiver } from '../sockets/datagram-socket.ts';
import { IPPROTO_TCP, IPPROTO_UDP, Option, optionKey } from '../sockets/options.ts';
import { Socket } from '../sockets/socket.ts';
import { SocketStream } from '../sockets/stream.ts';
import { bindUnix, connectInet, connectUnix, findUnix, ownerOf } from './connect.ts';
import { installAll } from './descriptors.ts';
import { readFrom, transferCost, waitFor, writeTo } from './io.ts';

const SOCK_STREAM = 1;
const SOCK_DGRAM = 2;
const SOCK_TYPE_MASK = 0xf;
const CREATION_FLAGS = O_NONBLOCK | O_CLOEXEC;
const SOMAXCONN = 4096;
/** Before it has any buffers. */
const SOCKET_BYTES = 1024;
const NOBODY = [0, -1, -1];
const Shut = { read: 0, write: 1, both: 2 } as const;
export const Message = {
  urgent: 1,
  peek: 2,
  controlTruncated: 8,
  truncated: 0x20,
  dontWait: 0x40,
  waitAll: 0x100,
  noSignal: 0x4000,
  closeOnExec: 0x4000_0000,
} as const;

export function withSocket<T>(process: Process, fd: number, use: (socket: Socket) => T): T | Errno {
  const file = process.fileOf(fd);
  return file instanceof Socket ? use(file) : file ? ENOTSOCK : EBADF;
}

function checkKind(domain: number, type: number, protocol: number): Errno | 0 {
  if (type & ~(SOCK_TYPE_MASK | CREATION_FLAGS)) return EINVAL;
  if (domain !== AF_INET && domain !== AF_INET6 && domain !== AF_UNIX) return EAFNOSUPPORT;
  const kind = type & SOCK_TYPE_MASK;
  if (kind !== SOCK_STREAM && kind !== SOCK_DGRAM) return ESOCKTNOSUPPORT;
  return protocol === 0 || protocol === (protocolOf(domain, kind === SOCK_DGRAM) || AF_UNIX) ? 0 : EPROTONOSUPPORT;
}

function protocolOf(family: number, ofDatagrams: boolean): number {
  if (family === AF_UNIX) return 0;
  return ofDatagrams ? IPPROTO_UDP : IPPROTO_TCP;
}

function newSocket({ kernel }: Process, domain: number, type: number): Socket | undefined {
  const socket =
    (type & SOCK_TYPE_MASK) === SOCK_DGRAM
      ? new DatagramSocket(kernel, domain as Family, type & O_NONBLOCK, kernel.network.datagramPorts)
      : new Socket(kernel, domain as Family, type & O_NONBLOCK);
  return socket.holdMemory(kernel.memory, SOCKET_BYTES) ? socket : undefined;
}

function datagramPair(process: Process, type: number): Socket[] | undefined {
  if (!process.kernel.memory.hasRoomFor(2 * SOCKET_BYTES)) return undefined;
  const pair = [0, 1].map(() => newSocket(process, AF_UNIX, type) as DatagramSocket);
  for (const [at, socket] of pair.entries()) socket.connect(pair[1 - at]);
  return pair;
}

/** As on Linux, UDP over IPv6 also takes an address of IPv4. */
function receiverAt(process: Process, socket: Socket, address: Address | undefined): Receiver | Errno {
  if (address?.family !== socket.family && !(address?.family === AF_INET && socket.family === AF_INET6))
    return wrongFamily(socket);
  if (address.family !== AF_UNIX) return address;
  const found = findUnix(process, address) ?? ECONNREFUSED;
  return isErrno(found) || found instanceof DatagramSocket ? found : EPROTOTYPE;
}

function sendDatagram(
  process: Process,
  socket: DatagramSocket,
  bytes: Uint8Array,
  flags: number,
  to: Address | undefined,
): number | Errno {
  const receiver = receiverAt(process, socket, to);
  if (isErrno(receiver)) return receiver;
  if ('port' in receiver && receiver.port === 0) return EINVAL;
  process.charge(transferCost(bytes.length));
  const sent = socket.send(bytes, receiver);
  return sent === EAGAIN && mayWait(socket, flags) ? waitFor(process, socket, false) : sent;
}

function connected(process: Process, stream: SocketStream, flags: number): Socket {
  const socket = new Socket(process.kernel, stream.address.family, flags & O_NONBLOCK);
  socket.stream = stream;
  return socket;
}

const wrongFamily = (socket: Socket): Errno => (socket.family === AF_UNIX ? EINVAL : EAFNOSUPPORT);
export const mayWait = (socket: Socket, flags: number): boolean =>
  !(socket.flags & O_NONBLOCK || flags & Message.dontWait);

function receiveAll(process: Process, socket: Socket, target: Uint8Array, at: number, count: number): number | Errno {
  let done = process.call?.progress ?? 0;
  while (done < count) {
    const read = readFrom(process, socket, true, target, at + done, count - done);
    if (read === BLOCKED) process.continuedCall().progress = done;
    if (read === 0 || isErrno(read)) return read === BLOCKED || done === 0 ? read : done;
    done += read;
  }
  return done;
}

export const socketCalls = {
  socket(process: Process, domain: number, type: number, protocol: number): number | Errno {
    const refusal = checkKind(domain, type, protocol);
    if (refusal) return refusal;
    const socket = newSocket(process, domain, type);
    const fds = socket ? installAll(process, [socket], type) : ENOBUFS;
    return isErrno(fds) ? fds : fds[0];
  },

  socketpair(process: Process, domain: number, type: number, protocol: number): number[] | Errno {
    const refusal = checkKind(domain, type, protocol) || (domain === AF_UNIX ? 0 : ENOTSUP);
    if (refusal) return refusal;
    const sockets =
      (type & SOCK_TYPE_MASK) === SOCK_DGRAM
        ? datagramPair(process, type)
        : SocketStream.pair(process.kernel.memory, unnamed(AF_UNIX), unnamed(AF_UNIX))?.map((stream) =>
            connected(process, Object.assign(stream, { owner: ownerOf(process) }), type),
          );
    return sockets ? installAll(process, sockets, type) : ENOBUFS;
  },

  /** `address` is absent if it is of a family that we lack. */
  bind: (process: Process, fd: number, address: Address | undefined): Errno | 0 =>
    withSocket(process, fd, (socket) => {
      if (address?.family !== socket.family) return wrongFamily(socket);
      if (socket.address || socket.stream) return EINVAL;
      if (address.family === AF_UNIX) return bindUnix(process, socket, address);
      const { network } = process.kernel;
      return (socket.takesMessages ? network.datagramPorts : network.ports).bind(socket, address);
    }),

  listen: (process: Process, fd: number, backlog: number): Errno | 0 =>
    withSocket(process, fd, (socket) => {
      const { network, host } = process.kernel;
      if (socket.takesMessages) return ENOTSUP;
      if (socket.stream || (socket.family === AF_UNIX && !socket.address)) return EINVAL;
      if (socket.family === AF_UNIX) {
        const limit = Math.min(backlog >>> 0, SOMAXCONN);
        socket.backlog = { waiting: socket.backlog?.waiting ?? [], limit, owner: ownerOf(process) };
        return 0;
      }
      if (socket.backlog) return 0;
      if (!socket.address && network.ports.bind(socket, unnamed(socket.family) as InetAddress)) return EADDRINUSE;
      const address = socket.address as InetAddress;
      if (network.ports.conflicts(socket, address)) return EADDRINUSE;
      // On Linux, callers past a TCP backlog get in later by trying again. Here they just queue.
      socket.backlog = { waiting: [], limit: SOMAXCONN, owner: [] };
      if (network.ports.listeners(address.port).length === 1) host.sockets.portOpened(address.port);
      return 0;
    }),

  accept: (process: Process, fd: number, flags: number): { fd: number; peer: Address } | Errno =>
    withSocket(process, fd, (listener) => {
      if (listener.takesMessages) return ENOTSUP;
      if (!listener.backlog || flags & ~CREATION_FLAGS) return EINVAL;
      const free = process.descriptors.free(process.limits[RLIMIT_NOFILE].soft);
      if (isErrno(free)) return free;
      const stream = listener.backlog.waiting.shift();
      if (!stream) return mayWait(listener, 0) ? waitFor(process, listener, true) : EAGAIN;
      listener.changed.wakeAll();
      const socket = connected(process, stream, flags);
      socket.options = listener.options;
      return {
        fd: process.descriptors.put(free, socket, (flags & O_CLOEXEC) !== 0),
        peer: shownTo(socket.family, stream.peer.address),
      };
    }),

  connect: (process: Process, fd: number, address: Address | undefined): Errno | 0 =>
    withSocket(process, fd, (socket) => {
      if (socket instanceof DatagramSocket) {
        const peer = address && receiverAt(process, socket, address);
        return isErrno(peer) ? peer : socket.connect(peer);
      }
      const { outcome } = socket;
      socket.outcome = undefined;
      if (outcome !== undefined) return outcome;
      if (address?.family !== socket.family) return wrongFamily(socket);
      if (socket.stream || socket.backlog) return socket.backlog && socket.family === AF_UNIX ? EINVAL : EISCONN;
      return address.family === AF_UNIX ? connectUnix(process, socket, address) : connectInet(process, socket, address);
    }),

  shutdown: (process: Process, fd: number, how: number): Errno | 0 =>
    withSocket(process, fd, (socket) => {
      if (how >>> 0 > Shut.both) return EINVAL;
      if (socket instanceof DatagramSocket) return socket.shutdown(how !== Shut.write, how !== Shut.read);
      if (socket.stream && !socket.stream.wasReset) socket.stream.shutdown(how !== Shut.write, how !== Shut.read);
      else if (!socket.backlog) return socket.family === AF_UNIX ? 0 : ENOTCONN;
      else if (how !== Shut.write) socket.stopListening();
      return 0;
    }),

  getsockname: (process: Process, fd: number): Address | Errno =>
    withSocket(process, fd, (socket) => socket.localAddress),

  getpeername: (process: Process, fd: number): Address | Errno =>
    withSocket(process, fd, (socket) => socket.peerAddress ?? ENOTCONN),

  /** An option's value is a list of 32-bit words. */
  getsockopt: (process: Process, fd: number, level: number, name: number): readonly number[] | Errno =>
    withSocket(process, fd, (socket) => {
      const key = optionKey(level, name);
      if (key === Option.error) return [Math.abs(toNumber(socket.takeError()))];
      if (key === Option.type) return [socket.takesMessages ? SOCK_DGRAM : SOCK_STREAM];
      if (key === Option.domain) return [socket.family];
      if (key === Option.protocol) return [protocolOf(socket.family, socket.takesMessages)];
      if (key === Option.peerCredentials) return (socket.family === AF_UNIX && socket.stream?.peer.owner) || NOBODY;
      if (key === Option.listening) return [Number(socket.backlog !== undefined)];
      return socket.options.get(socket.family, key);
    }),

  setsockopt: (process: Process, fd: number, level: number, name: number, words: readonly number[]): Errno | 0 =>
    withSocket(process, fd, (socket) => {
      const options = socket.options.with(socket.family, optionKey(level, name), words);
      if (isErrno(options)) return options;
      if (optionKey(level, name) === Option.onlyV6 && socket.address) return EINVAL;
      socket.options = options;
      return 0;
    }),

  send: (process: Process, fd: number, source: Uint8Array, at: number, count: number, flags: number): number | Errno =>
    withSocket(process, fd, (socket) => {
      if (flags & Message.urgent) return ENOTSUP;
      const written = writeTo(process, socket, mayWait(socket, flags), source, at, count);
      if (written === EPIPE && !socket.takesMessages && !(flags & Message.noSignal)) process.signalThread(SIGPIPE);
      return written;
    }),

  recv: (process: Process, fd: number, target: Uint8Array, at: number, count: number, flags: number): number | Errno =>
    withSocket(process, fd, (socket) => {
      if (flags & Message.urgent) return EINVAL;
      const wait = mayWait(socket, flags);
      const whole = wait && flags & Message.waitAll;
      if (!(flags & Message.peek))
        return whole
          ? receiveAll(process, socket, target, at, count)
          : readFrom(process, socket, wait, target, at, count);
      const seen = socket.read(process, target, at, count, true);
      const short = whole && !isErrno(seen) && seen < count && !socket.stream?.inputEnded;
      return short || (seen === EAGAIN && wait) ? waitFor(process, socket, true) : seen;
    }),

  /** A stream ignores the address. */
  sendTo: (
    process: Process,
    fd: number,
    source: Uint8Array,
    at: number,
    count: number,
    flags: number,
    to: Address | undefined,
  ): number | Errno =>
    withSocket(process, fd, (socket) =>
      socket instanceof DatagramSocket && !(flags & Message.urgent)
        ? sendDatagram(process, socket, source.subarray(at, at + count), flags, to)
        : socketCalls.send(process, fd, source, at, count, flags),
    ),

  /** The next datagram, or nothing if the socket is a stream. */
  receiveDatagram: (process: Process, fd: number, flags: number): Datagram | undefined | Errno =>
    withSocket(process, fd, (socket) => {
      if (!(socket instanceof DatagramSocket)) return undefined;
      const datagram = socket.receive((flags & Message.peek) !== 0);
      if (!isErrno(datagram)) process.charge(transferCost(datagram.bytes.length));
      return datagram === EAGAIN && mayWait(socket, flags) ? waitFor(process, socket, true) : datagram;
    }),
};

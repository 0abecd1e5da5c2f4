import { fromByteString, toByteString } from '../../base/bytes.ts';
import { EINVAL, type Errno, isErrno } from '../../base/errno.ts';
import { MAX_PASSED } from '../../kernel/calls/passing.ts';
import { Message } from '../../kernel/calls/sockets.ts';
import { type Address, AF_INET, AF_INET6, AF_UNIX, V4_ANY } from '../../kernel/sockets/address.ts';
import { copyOut } from '../../kernel/sockets/datagram-socket.ts';
import { MAX_OPTION_WORDS } from '../../kernel/sockets/options.ts';
import type { Guest } from '../guest.ts';
import type { GuestMemory, Pointer } from '../guest-memory.ts';
import { setDescriptorPair } from './descriptors.ts';

const FAMILY_BYTES = 2;
const SOCKADDR_IN_BYTES = 16;
const SOCKADDR_IN6_BYTES = 28;
/** Before it had a scope. */
const SHORT_IN6_BYTES = 24;
const SOCKADDR_UN_BYTES = 110;
const SOCKADDR_STORAGE_BYTES = 128;
/** Offsets in an envelope. */
const FDS = 12;
const FD_COUNT = 16;

function addressAt(memory: GuestMemory, at: Pointer, length: number): Address | undefined | Errno {
  if (length < FAMILY_BYTES || length > SOCKADDR_STORAGE_BYTES) return EINVAL;
  const bytes = memory.slice(at, length);
  const family = memory.u16(at);
  if (family === AF_UNIX) {
    const name = toByteString(bytes.subarray(FAMILY_BYTES));
    return length > SOCKADDR_UN_BYTES ? EINVAL : { family, path: name.startsWith('\0') ? name : name.split('\0')[0] };
  }
  if (family !== AF_INET && family !== AF_INET6) return undefined;
  if (length < (family === AF_INET ? SOCKADDR_IN_BYTES : SHORT_IN6_BYTES)) return EINVAL;
  const view = new DataView(bytes.buffer, bytes.byteOffset, length);
  const host =
    family === AF_INET ? V4_ANY | BigInt(view.getUint32(4)) : (view.getBigUint64(8) << 64n) | view.getBigUint64(16);
  return { family, port: view.getUint16(2), host };
}

function encodeAddress(address: Address): Uint8Array {
  if (address.family === AF_UNIX) {
    const { path } = address;
    return fromByteString(`${String.fromCharCode(AF_UNIX, 0)}${path}${path === '' || path[0] === '\0' ? '' : '\0'}`);
  }
  const { family, port, host } = address;
  const view = new DataView(new ArrayBuffer(family === AF_INET ? SOCKADDR_IN_BYTES : SOCKADDR_IN6_BYTES));
  view.setUint16(0, family, true);
  view.setUint16(2, port);
  if (family === AF_INET) view.setUint32(4, Number(host - V4_ANY));
  else for (const [at, half] of [host >> 64n, host].entries()) view.setBigUint64(8 + 8 * at, half);
  return new Uint8Array(view.buffer);
}

/** Writes as much as there is room for, and the whole length. */
function setAddress(memory: GuestMemory, out: Pointer, lengthAt: Pointer, address: Address | Errno): Errno | 0 {
  if (isErrno(address)) return address;
  const room = memory.i32(lengthAt);
  if (room < 0) return EINVAL;
  const bytes = encodeAddress(address);
  memory.slice(out, Math.min(room, bytes.length)).set(bytes.subarray(0, room));
  memory.set32(lengthAt, bytes.length);
  return 0;
}

function receiveWithFiles(
  guest: Guest,
  fd: number,
  target: Uint8Array,
  flags: number,
  envelope: Pointer,
): number | Errno {
  const { calls, process, memory } = guest;
  const room = Math.min(memory.u32(envelope + FD_COUNT), MAX_PASSED);
  const fdsAt = memory.check(memory.u32(envelope + FDS), 4 * room);
  const received = calls.receiveWithFiles(process, fd, target, flags, room);
  if (isErrno(received)) return received;
  for (const [index, passed] of received.fds.entries()) memory.set32(fdsAt + 4 * index, passed);
  memory.set32(envelope + 4, 0);
  memory.set32(envelope + 8, received.lostFiles ? Message.controlTruncated : 0);
  memory.set32(envelope + FD_COUNT, received.fds.length);
  return received.count;
}

const takingAddress =
  (call: 'bind' | 'connect') =>
  ({ calls, process, memory }: Guest, fd: number, at: Pointer, length: number): Errno | 0 => {
    const address = addressAt(memory, at, length);
    return isErrno(address) ? address : calls[call](process, fd, address);
  };

const givingAddress =
  (call: 'getsockname' | 'getpeername') =>
  ({ calls, process, memory }: Guest, fd: number, out: Pointer, lengthAt: Pointer): Errno | 0 =>
    setAddress(memory, out, lengthAt, calls[call](process, fd));

export const posixSockets = {
  socket: ({ calls, process }: Guest, domain: number, type: number, protocol: number): number | Errno =>
    calls.socket(process, domain, type, protocol),

  socketpair(guest: Guest, domain: number, type: number, protocol: number, out: Pointer): Errno | 0 {
    guest.memory.check(out, 8);
    return setDescriptorPair(guest, out, guest.calls.socketpair(guest.process, domain, type, protocol));
  },

  bind: takingAddress('bind'),
  connect: takingAddress('connect'),
  getsockname: givingAddress('getsockname'),
  getpeername: givingAddress('getpeername'),

  /** An envelope is an address, its length, flags, and an array of descriptors with its length. */
  send(
    { calls, process, memory }: Guest,
    fd: number,
    bytes: Pointer,
    size: number,
    flags: number,
    envelope: Pointer,
  ): number | Errno {
    const at = memory.check(bytes, size >>> 0);
    const count = envelope && memory.u32(envelope + FD_COUNT);
    if (count > MAX_PASSED) return EINVAL;
    if (count > 0) {
      const fds = Array.from({ length: count }, (_, index) => memory.i32(memory.u32(envelope + FDS) + 4 * index));
      return calls.sendWithFiles(process, fd, memory.slice(at, size >>> 0), flags, fds);
    }
    if (!envelope || !memory.u32(envelope)) return calls.send(process, fd, memory.bytes, at, size >>> 0, flags);
    const to = addressAt(memory, memory.u32(envelope), memory.i32(envelope + 4));
    return isErrno(to) ? to : calls.sendTo(process, fd, memory.bytes, at, size >>> 0, flags, to);
  },

  recv(guest: Guest, fd: number, buffer: Pointer, size: number, flags: number, envelope: Pointer): number | Errno {
    const { calls, process, memory } = guest;
    const room = size >>> 0;
    const at = memory.check(buffer, room);
    const datagram = calls.receiveDatagram(process, fd, flags);
    if (isErrno(datagram)) return datagram;
    if (!datagram && envelope) return receiveWithFiles(guest, fd, memory.slice(at, room), flags, envelope);
    const received = datagram
      ? copyOut(datagram, memory.bytes, at, room)
      : calls.recv(process, fd, memory.bytes, at, room, flags);
    if (isErrno(received)) return received;
    const length = datagram?.bytes.length ?? received;
    if (envelope) {
      if (datagram?.sender && memory.u32(envelope))
        setAddress(memory, memory.u32(envelope), envelope + 4, datagram.sender);
      else memory.set32(envelope + 4, 0);
      memory.set32(envelope + 8, length > received ? Message.truncated : 0);
      memory.set32(envelope + FD_COUNT, 0);
    }
    return flags & Message.truncated ? length : received;
  },

  listen: ({ calls, process }: Guest, fd: number, backlog: number): Errno | 0 => calls.listen(process, fd, backlog),

  shutdown: ({ calls, process }: Guest, fd: number, how: number): Errno | 0 => calls.shutdown(process, fd, how),

  accept(
    { calls, process, memory }: Guest,
    fd: number,
    out: Pointer,
    lengthAt: Pointer,
    flags: number,
  ): number | Errno {
    if (out !== 0 && memory.i32(lengthAt) < 0) return EINVAL;
    if (out !== 0) memory.check(out, Math.min(memory.i32(lengthAt), SOCKADDR_STORAGE_BYTES));
    const accepted = calls.accept(process, fd, flags);
    if (isErrno(accepted)) return accepted;
    if (out !== 0) setAddress(memory, out, lengthAt, accepted.peer);
    return accepted.fd;
  },

  getsockopt(guest: Guest, fd: number, level: number, name: number, out: Pointer, lengthAt: Pointer): Errno | 0 {
    const { calls, process, memory } = guest;
    const room = memory.i32(lengthAt);
    const words = room < 0 ? EINVAL : calls.getsockopt(process, fd, level, name);
    if (isErrno(words)) return words;
    const bytes = new Uint8Array(Int32Array.from(words).buffer).subarray(0, room);
    memory.slice(out, bytes.length).set(bytes);
    memory.set32(lengthAt, bytes.length);
    return 0;
  },

  setsockopt(
    { calls, process, memory }: Guest,
    fd: number,
    level: number,
    name: number,
    at: Pointer,
    size: number,
  ): Errno | 0 {
    const length = Math.min(size >> 2, MAX_OPTION_WORDS);
    const words = Array.from({ length }, (_, index) => memory.i32(at + 4 * index));
    return calls.setsockopt(process, fd, level, name, words);
  },
};

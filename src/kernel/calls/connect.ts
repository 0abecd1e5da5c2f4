import { AT_FDCWD, O_NONBLOCK } from '../../base/constants.ts';
import {
  EACCES,
  EADDRINUSE,
  EADDRNOTAVAIL,
  EAGAIN,
  ECONNREFUSED,
  EEXIST,
  EINPROGRESS,
  EINVAL,
  ENETUNREACH,
  ENOBUFS,
  type Errno,
  isErrno,
} from '../../base/errno.ts';
import { S_IFSOCK, W_OK } from '../../fs/inode.ts';
import { existing } from '../../fs/locate.ts';
import { createNode } from '../../fs/names.ts';
import type { Process } from '../process/process.ts';
import {
  type Address,
  AF_INET,
  AF_UNIX,
  INADDR_LOOPBACK,
  type InetAddress,
  isLocal,
  type UnixAddress,
  unnamed,
} from '../sockets/address.ts';
import type { Socket } from '../sockets/socket.ts';
import { Stream } from '../sockets/stream.ts';
import { waitFor } from './io.ts';
import { locateAt } from './paths.ts';

const isAbstract = ({ path }: UnixAddress): boolean => path.startsWith('\0');

export function bindUnix(process: Process, socket: Socket, address: UnixAddress): Errno | 0 {
  const { named } = process.kernel.network;
  // unix(7): with no name, it gets an abstract one of five hexadecimal digits.
  if (address.path === '')
    return bindUnix(process, socket, { ...address, path: `\0${socket.inode.ino.toString(16).slice(-5)}` });
  let key: number | string = address.path;
  if (!isAbstract(address)) {
    const location = locateAt(process, AT_FDCWD, address.path, 'never');
    const mode = S_IFSOCK | (0o777 & ~process.umask);
    const inode = isErrno(location) ? location : createNode(process, location, mode);
    if (isErrno(inode)) return inode === EEXIST ? EADDRINUSE : inode;
    key = inode.ino;
  }
  if (named.has(key)) return EADDRINUSE;
  named.set(key, socket);
  socket.whenClosed(() => named.delete(key));
  socket.address = address;
  return 0;
}

function join(process: Process, socket: Socket, listener: Socket | undefined, from: Address, to: Address): Errno | 0 {
  const stream = process.kernel.network.call(listener, from, to);
  if (!isErrno(stream)) socket.stream = stream;
  else
    return stream === EAGAIN && !(socket.flags & O_NONBLOCK)
      ? waitFor(process, socket, false, listener?.changed)
      : stream;
  return 0;
}

export function connectUnix(process: Process, socket: Socket, address: UnixAddress): Errno | 0 {
  const { network, image, memory, host } = process.kernel;
  if (address.path === '') return EINVAL;
  const from = socket.address ?? unnamed(AF_UNIX);
  let key: number | string = address.path;
  if (!isAbstract(address)) {
    const inode = existing(locateAt(process, AT_FDCWD, address.path, 'always'));
    if (isErrno(inode)) return inode;
    if (!inode.allows(process.uid, W_OK)) return EACCES;
    key = inode.ino;
  }
  if (key !== image.gateway.ino) {
    const listener = network.named.get(key);
    return join(process, socket, listener, from, listener?.address ?? address);
  }
  const pair = Stream.pair(memory, from, address);
  if (!pair) return ENOBUFS;
  socket.stream = pair[0];
  host.sockets.gatewayOpened(pair[1]);
  return 0;
}

export function connectInet(process: Process, socket: Socket, { host, port }: InetAddress): Errno | 0 {
  const { ports } = process.kernel.network;
  if (!isLocal(host)) return ENETUNREACH;
  const to = { family: AF_INET, host: host || INADDR_LOOPBACK, port } as const;
  const listener = ports.listenerAt(to);
  let outcome: Errno | 0 = ECONNREFUSED;
  if (listener) {
    if (!socket.address && ports.bind(socket, { family: AF_INET, host: INADDR_LOOPBACK, port: 0 }))
      return EADDRNOTAVAIL;
    const own = socket.address as InetAddress;
    outcome = join(process, socket, listener, { ...own, host: own.host || INADDR_LOOPBACK }, to);
  }
  if (!(socket.flags & O_NONBLOCK) || (outcome !== 0 && outcome !== ECONNREFUSED)) return outcome;
  // Linux says this even on loopback, where the answer is known at once.
  socket.outcome = outcome;
  return EINPROGRESS;
}

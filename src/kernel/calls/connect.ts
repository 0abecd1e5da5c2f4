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
  EPROTOTYPE,
  type Errno,
  isErrno,
} from '../../base/errno.ts';
import { GATEWAY_DEVICE } from '../../fs/image/system-image.ts';
import { S_IFSOCK, W_OK } from '../../fs/inode.ts';
import { existing, type Location } from '../../fs/locate.ts';
import { createNode } from '../../fs/names.ts';
import { notify } from '../notices.ts';
import type { Process } from '../process/process.ts';
import {
  type Address,
  destination,
  hostText,
  type InetAddress,
  isLocal,
  loopbackLike,
  source,
  type UnixAddress,
} from '../sockets/address.ts';
import type { Dialed } from '../sockets/routes.ts';
import type { Socket } from '../sockets/socket.ts';
import { SocketStream } from '../sockets/stream.ts';
import { waitFor } from './io.ts';
import { locateAt } from './paths.ts';

const isAbstract = ({ path }: UnixAddress): boolean => path.startsWith('\0');

/** As SO_PEERCRED shows a process. */
export const ownerOf = ({ pid, credentials }: Process): number[] => [
  pid,
  credentials.user.effective,
  credentials.group.effective,
];

export function bindUnix(process: Process, socket: Socket, address: UnixAddress): Errno | 0 {
  const { network } = process.kernel;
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
    process.kernel.watches?.created(location as Location, false);
  }
  if (network.named.has(key)) return EADDRINUSE;
  network.name(socket, key);
  socket.address = address;
  return 0;
}

function join(process: Process, socket: Socket, listener: Socket | undefined, from: Address, to: Address): Errno | 0 {
  const stream = process.kernel.network.call(listener, from, to);
  if (!isErrno(stream)) socket.attach(Object.assign(stream, { owner: ownerOf(process) }));
  else
    return stream === EAGAIN && !(socket.flags & O_NONBLOCK)
      ? waitFor(process, socket, false, listener?.changed)
      : stream;
  return 0;
}

function joinGateway({ kernel }: Process, socket: Socket, from: Address, to: Address, dialed?: Dialed): Errno | 0 {
  const pair = SocketStream.pair(kernel.memory, from, to);
  if (!pair) return ENOBUFS;
  socket.attach(pair[0]);
  kernel.host.sockets.gatewayOpened(pair[1], dialed);
  return 0;
}

/** What has an AF_UNIX address, if anything has. */
export function findUnix(process: Process, address: UnixAddress): Socket | 'gateway' | undefined | Errno {
  const { named } = process.kernel.network;
  if (address.path === '') return EINVAL;
  if (isAbstract(address)) return named.get(address.path);
  const inode = existing(locateAt(process, AT_FDCWD, address.path, 'always'));
  if (isErrno(inode)) return inode;
  if (!inode.allows(process.credentials, W_OK)) return EACCES;
  return inode.type === S_IFSOCK && inode.rdev === GATEWAY_DEVICE ? 'gateway' : named.get(inode.ino);
}

export function connectUnix(process: Process, socket: Socket, address: UnixAddress): Errno | 0 {
  const from = socket.localAddress;
  const listener = findUnix(process, address);
  if (isErrno(listener)) return listener;
  if (listener !== 'gateway')
    return listener?.takesMessages ? EPROTOTYPE : join(process, socket, listener, from, listener?.address ?? address);
  return joinGateway(process, socket, from, address);
}

/** An errno cannot name the option. */
function refuseOutside(process: Process, { host, port }: InetAddress): Errno {
  const name = process.kernel.host.sockets.routes.nameOf(host);
  notify(process, `hermitsh: ${name ?? hostText(host)}:${port} is not under the option network.allow (--allow-net)`);
  return name ? ECONNREFUSED : ENETUNREACH;
}

export function connectInet(process: Process, socket: Socket, address: InetAddress): Errno | 0 {
  const { ports } = process.kernel.network;
  const to = destination(address);
  if (!socket.speaks(to.host)) return ENETUNREACH;
  const listener = isLocal(to.host) ? ports.listenerAt(to) : undefined;
  // A server in the sandbox comes before the host's.
  const dialed = listener ? undefined : process.kernel.host.sockets.routes.find(to);
  if (!dialed && !isLocal(to.host)) return refuseOutside(process, to);
  let outcome: Errno | 0 = ECONNREFUSED;
  if (listener || dialed) {
    if (!socket.address && ports.bind(socket, { ...to, host: loopbackLike(to.host), port: 0 })) return EADDRNOTAVAIL;
    const from = source(socket.address as InetAddress, to);
    outcome = dialed ? joinGateway(process, socket, from, to, dialed) : join(process, socket, listener, from, to);
  }
  if (!(socket.flags & O_NONBLOCK) || (outcome !== 0 && outcome !== ECONNREFUSED)) return outcome;
  // Linux says this even on loopback, where the answer is known at once.
  socket.outcome = outcome;
  socket.changed.wakeAll();
  return EINPROGRESS;
}

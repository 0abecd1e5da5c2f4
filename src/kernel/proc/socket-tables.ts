import type { ByteString } from '../../base/bytes.ts';
import type { Process } from '../process/process.ts';
import { AF_INET, AF_INET6, AF_UNIX, type Family, type InetAddress, unnamed } from '../sockets/address.ts';
import { Socket } from '../sockets/socket.ts';
import { folder, type Node, text } from './nodes.ts';

/** Linux's numbers for the states of TCP, which UDP borrows. */
const State = { established: 1, finWait: 5, closed: 7, closeWait: 8, listening: 10 } as const;
const ACCEPTS_CONNECTIONS = 0x10000;
const INET_COLUMNS = 'st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode';

const hex = (value: number | bigint, digits: number): string => value.toString(16).toUpperCase().padStart(digits, '0');

/** The open sockets of a family, each with the user of a process that holds it. */
function socketsOf({ kernel }: Process, family: Family): [Socket, number][] {
  const found = new Map<Socket, number>();
  for (const { descriptors, credentials } of kernel.processes.values())
    for (const fd of descriptors.numbers()) {
      const file = descriptors.get(fd);
      if (file instanceof Socket && file.family === family && !found.has(file))
        found.set(file, credentials.user.effective);
    }
  return [...found];
}

/** Each 32-bit word is shown as a little-endian processor reads it. */
function addressText({ host, port }: InetAddress, family: Family): string {
  const digits = hex(host, 32).slice(family === AF_INET ? -8 : 0);
  return `${digits.replace(/(..)(..)(..)(..)/g, '$4$3$2$1')}:${hex(port, 4)}`;
}

function stateOf({ backlog, stream, peerAddress }: Socket): number {
  if (backlog) return State.listening;
  if (!peerAddress) return State.closed;
  if (stream?.inputEnded) return State.closeWait;
  return stream?.peer.inputEnded ? State.finWait : State.established;
}

function inetTable(viewer: Process, family: Family, ofDatagrams: boolean): ByteString {
  const isListed = ([socket]: [Socket, number]): boolean =>
    ofDatagrams
      ? socket.takesMessages && socket.address !== undefined
      : !socket.takesMessages && stateOf(socket) !== State.closed;
  const rows = socketsOf(viewer, family)
    .filter(isListed)
    .map(([socket, user], at) => {
      const ends = [socket.localAddress, socket.peerAddress ?? unnamed(family)];
      const addresses = ends.map((end) => addressText(end as InetAddress, family)).join(' ');
      const queued = socket.backlog?.waiting.length ?? (socket.available as number);
      const queues = `00000000:${hex(queued, 8)} 00:00000000 00000000`;
      const owner = `${String(user).padStart(5)}        0 ${socket.inode.ino}`;
      return `${String(at).padStart(4)}: ${addresses} ${hex(stateOf(socket), 2)} ${queues} ${owner} 1 0000000000000000\n`;
    });
  const ends =
    family === AF_INET ? 'local_address rem_address  ' : `${'local_address'.padEnd(38)}${'remote_address'.padEnd(37)}`;
  return `  sl  ${ends} ${INET_COLUMNS}\n${rows.join('')}`;
}

function unixTable(viewer: Process): ByteString {
  const rows = socketsOf(viewer, AF_UNIX).map(([socket]) => {
    const { path } = socket.localAddress as { path: ByteString };
    const kind = `${hex(socket.backlog ? ACCEPTS_CONNECTIONS : 0, 8)} ${hex(socket.takesMessages ? 2 : 1, 4)}`;
    const name = path && ` ${path.replaceAll('\0', '@')}`;
    return `0000000000000000: 00000002 00000000 ${kind} ${socket.peerAddress ? '03' : '01'} ${socket.inode.ino}${name}\n`;
  });
  return `Num       RefCount Protocol Flags    Type St Inode Path\n${rows.join('')}`;
}

/** /proc/net, from which ss, netstat and lsof learn of sockets. */
export const socketTables: Node = folder({
  tcp: text((viewer) => inetTable(viewer, AF_INET, false)),
  tcp6: text((viewer) => inetTable(viewer, AF_INET6, false)),
  udp: text((viewer) => inetTable(viewer, AF_INET, true)),
  udp6: text((viewer) => inetTable(viewer, AF_INET6, true)),
  unix: text(unixTable),
});

import { EADDRINUSE, EADDRNOTAVAIL, type Errno, isErrno } from '../../base/errno.ts';
import { INADDR_ANY, type InetAddress, isLocal } from './address.ts';
import { Option } from './options.ts';
import type { Socket } from './socket.ts';

/** Linux's ip_local_port_range. */
const FIRST_EPHEMERAL = 32768;
const EPHEMERAL_COUNT = 61000 - FIRST_EPHEMERAL;

const hostOf = (socket: Socket): number => (socket.address as InetAddress).host;

export interface PortServices {
  readonly counters: { nextEphemeralPort: number };
}

/** Which sockets have which TCP ports. A sandbox has no root, so the ports below 1024 are open to all. */
export class Ports {
  readonly #holders = new Map<number, Set<Socket>>();

  constructor(readonly kernel: PortServices) {}

  /** A port that nothing holds. */
  spare(): number | Errno {
    for (let tries = 0; tries < EPHEMERAL_COUNT; tries++) {
      const port = FIRST_EPHEMERAL + (this.kernel.counters.nextEphemeralPort++ % EPHEMERAL_COUNT);
      if (!this.#holders.has(port)) return port;
    }
    return EADDRINUSE;
  }

  bind(socket: Socket, wanted: InetAddress): Errno | 0 {
    if (!isLocal(wanted.host)) return EADDRNOTAVAIL;
    const port = wanted.port || this.spare();
    if (isErrno(port)) return port;
    const address = { ...wanted, port };
    if (this.conflicts(socket, address)) return EADDRINUSE;
    const holders = this.#holders.get(port) ?? new Set();
    this.#holders.set(port, holders.add(socket));
    socket.address = address;
    socket.whenClosed(() => holders.delete(socket) && holders.size === 0 && this.#holders.delete(port));
    return 0;
  }

  conflicts(socket: Socket, { host, port }: InetAddress): boolean {
    return [...(this.#holders.get(port) ?? [])].some((other) => {
      const both = (option: number): boolean => socket.options.isOn(option) && other.options.isOn(option);
      const overlaps = host === INADDR_ANY || hostOf(other) === INADDR_ANY || host === hostOf(other);
      const shared = both(Option.reusePort) || (both(Option.reuseAddress) && !other.backlog);
      return other !== socket && overlaps && !shared;
    });
  }

  listeners(port: number): Socket[] {
    return [...(this.#holders.get(port) ?? [])].filter((socket) => socket.backlog);
  }

  /** Those who share a port take turns. */
  listenerAt({ host, port }: InetAddress): Socket | undefined {
    const all = this.listeners(port);
    const chosen = all.find((one) => hostOf(one) === host) ?? all.find((one) => hostOf(one) === INADDR_ANY);
    const holders = this.#holders.get(port);
    if (chosen && holders?.delete(chosen)) holders.add(chosen);
    return chosen;
  }
}

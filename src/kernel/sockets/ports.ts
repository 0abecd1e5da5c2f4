import { EADDRINUSE, EADDRNOTAVAIL, EINVAL, type Errno, isErrno } from '../../base/errno.ts';
import type { Saved } from '../state/saved.ts';
import { type InetAddress, isLocal, isV4, V4_ANY, V6_ANY } from './address.ts';
import { Option } from './options.ts';
import { Socket } from './socket.ts';

/** Linux's ip_local_port_range. */
const FIRST_EPHEMERAL = 32768;
const EPHEMERAL_COUNT = 61000 - FIRST_EPHEMERAL;

const hostOf = (socket: Socket): bigint => (socket.address as InetAddress).host;

/** Whether a socket that is bound to `bound` gets what is sent to `host`. */
function covers(socket: Socket, bound: bigint, host: bigint): boolean {
  if (bound === V6_ANY) return !isV4(host) || !socket.options.isOn(Option.onlyV6);
  return bound === host || (bound === V4_ANY && isV4(host));
}

export interface PortServices {
  readonly counters: { nextEphemeralPort: number };
}

/** Which sockets have which ports, of TCP or of UDP. As in a container, those below 1024 are open to all. */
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
    if (isV4(wanted.host) && socket.options.isOn(Option.onlyV6)) return EINVAL;
    if (!isLocal(wanted.host)) return EADDRNOTAVAIL;
    const port = wanted.port || this.spare();
    if (isErrno(port)) return port;
    const address = { ...wanted, port };
    if (this.conflicts(socket, address)) return EADDRINUSE;
    socket.address = address;
    this.#hold(socket);
    return 0;
  }

  conflicts(socket: Socket, { host, port }: InetAddress): boolean {
    return [...(this.#holders.get(port) ?? [])].some((other) => {
      const both = (option: number): boolean => socket.options.isOn(option) && other.options.isOn(option);
      const overlaps = covers(socket, host, hostOf(other)) || covers(other, hostOf(other), host);
      const shared = both(Option.reusePort) || (both(Option.reuseAddress) && !other.backlog);
      return other !== socket && overlaps && !shared;
    });
  }

  listeners(port: number): Socket[] {
    return [...(this.#holders.get(port) ?? [])].filter((socket) => socket.backlog);
  }

  /** Of those that `accepts`, the one whose address is the closest. Those who share a port take turns. */
  receiverAt({ host, port }: InetAddress, accepts: (socket: Socket) => boolean): Socket | undefined {
    const all = [...(this.#holders.get(port) ?? [])].filter((one) => covers(one, hostOf(one), host) && accepts(one));
    const chosen = all.find((one) => hostOf(one) === host) ?? all.find((one) => hostOf(one) === V4_ANY) ?? all.at(0);
    const holders = this.#holders.get(port);
    if (chosen && holders?.delete(chosen)) holders.add(chosen);
    return chosen;
  }

  listenerAt(address: InetAddress): Socket | undefined {
    return this.receiverAt(address, ({ backlog }) => backlog !== undefined);
  }

  save(): Socket[] {
    return [...this.#holders.values()].flatMap((holders) => [...holders]);
  }

  revive(saved: Saved, key: string): void {
    for (const socket of saved.objects(key, Socket)) saved.later('linked', () => this.#hold(socket));
  }

  #hold(socket: Socket): void {
    const { port } = socket.address as InetAddress;
    const holders = this.#holders.get(port) ?? new Set();
    this.#holders.set(port, holders.add(socket));
    socket.whenClosed(() => holders.delete(socket) && holders.size === 0 && this.#holders.delete(port));
  }
}

import { type InetAddress, parseHost, V4_ANY, V4_LOOPBACK } from './address.ts';

/** 198.18.0.1, in a range that is set aside for tests and so belongs to no real server. */
const FIRST_ADDRESS = V4_ANY | 0xc612_0001n;
/** An allowed name has these too, so that a client with the wrong scheme hears why it is refused. */
const WEB_PORTS = [80, 443];

/** The host and port of an entry of `network.allow`. The name is as a URL has it, and may be an address. */
export interface Endpoint {
  readonly hostname: string;
  readonly port: number;
}

/** Where a program has connected to, by all the names that lead there. */
export interface Dialed {
  readonly hostnames: readonly string[];
  readonly port: number;
}

const fixedAddress = (hostname: string): bigint | undefined =>
  hostname === 'localhost' ? V4_LOOPBACK : parseHost(hostname);

/** The addresses at which ordinary sockets reach the gateway. They grant nothing: the host checks each request. */
export class Routes {
  /** The addresses that we have made up. */
  readonly names = new Map<string, bigint>();

  constructor(readonly endpoints: readonly Endpoint[]) {
    for (const { hostname } of endpoints)
      if (fixedAddress(hostname) === undefined && !this.names.has(hostname))
        this.names.set(hostname, FIRST_ADDRESS + BigInt(this.names.size));
  }

  find({ host, port }: InetAddress): Dialed | undefined {
    const leadsThere = ({ hostname, port: allowed }: Endpoint): boolean =>
      this.names.has(hostname)
        ? this.names.get(hostname) === host && (port === allowed || WEB_PORTS.includes(port))
        : fixedAddress(hostname) === host && port === allowed;
    const hostnames = new Set(this.endpoints.filter(leadsThere).map(({ hostname }) => hostname));
    return hostnames.size > 0 ? { hostnames: [...hostnames], port } : undefined;
  }

  nameOf(host: bigint): string | undefined {
    return [...this.names].find(([, address]) => address === host)?.[0];
  }
}

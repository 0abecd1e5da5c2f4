import { pathOf } from '../messages.ts';

/** A URL as the sandbox's server knows it. A page may join `location.hostname` to the port that it was written for. */
export function toServer(address: string, port: number): string {
  const url = new URL(address);
  const isServer = url.hostname === location.hostname && [location.port, String(port)].includes(url.port);
  return isServer ? `http://localhost:${port}${pathOf(url)}` : url.href;
}

import { nodeError } from '../core/errors.ts';
import { ipv4Of } from '../net/addresses.ts';
import { Socket } from '../net/socket.ts';
import type { IncomingMessage } from './incoming.ts';

/** The host makes each request that is sent here, encryption included, if `network.allow` lets it. */
const GATEWAY = '/dev/network';

export interface Destination {
  readonly protocol: string;
  readonly host: string;
  readonly port: number;
  readonly socketPath?: string;
}

/** A loopback address is tried inside the sandbox first. `done` gets an error, or the socket and whether it is the gateway's. */
export function connect(
  { protocol, host, port, socketPath }: Destination,
  done: (error: Error | null, socket: Socket, viaGateway: boolean, refused?: Error) => void,
): void {
  const attempt = (
    place: object,
    connected: (socket: Socket) => void,
    failed: (error: Error, socket: Socket) => void,
  ): void => {
    const socket = new Socket();
    const fail = (error: Error): void => failed(error, socket);
    socket.once('error', fail).connect(place, (): void => connected(socket.off('error', fail)));
  };
  const outward = (refused?: Error): void =>
    attempt(
      { path: GATEWAY },
      (socket: Socket): void => done(null, socket, true, refused),
      (_: Error, socket: Socket): void =>
        done(refused ?? nodeError('ENETUNREACH', `Cannot reach ${host}: the sandbox has no network`), socket, true),
    );
  const direct = (socket: Socket): void => done(null, socket, false);
  if (socketPath)
    attempt({ path: socketPath }, direct, (error: Error, socket: Socket): void => done(error, socket, false));
  else if (protocol === 'http:' && /^(127\.|0\.0\.0\.0$)/.test(ipv4Of(host) ?? ''))
    attempt({ host, port }, direct, outward);
  else outward();
}

/** What the gateway's `Hermitsh-Error` means to a script. */
export function gatewayError({ statusCode, headers }: IncomingMessage, refused?: Error): Error {
  const message = headers['hermitsh-error'];
  if (refused) return Object.assign(refused, { cause: new Error(message) });
  return nodeError(headers['hermitsh-code'] ?? (statusCode === 403 ? 'EACCES' : 'EHOSTUNREACH'), message);
}

import { type ByteString, NO_BYTES } from '../../base/bytes.ts';
import type { Dialed } from '../../kernel/sockets/routes.ts';
import type { Wire } from './host-socket.ts';
import type { MessageHead } from './http-reader.ts';
import { Refusal } from './policy.ts';

/** The first byte of a TLS handshake, and of no request. */
const HANDSHAKE = 22;

/** An ordinary client's connection, on which the gateway plays the server. */
export interface DialedConnection {
  readonly wire: Wire;
  /** The request as a client of /dev/network would have made it. */
  absolute(head: MessageHead): MessageHead;
}

/** Gives nothing if the client leaves before it can make a request. */
export async function acceptDialed(
  socket: Wire,
  seed: ByteString,
  { hostnames, port }: Dialed,
): Promise<DialedConnection | undefined> {
  let first = await socket.read();
  if (first.length === 0) return undefined;
  const isTls = first[0] === HANDSHAKE;
  const fromStart: Wire = {
    async read(): Promise<Uint8Array> {
      const bytes = first;
      first = NO_BYTES;
      return bytes.length > 0 ? bytes : socket.read();
    },
    write: (bytes, last) => socket.write(bytes, last),
  };
  const wire = isTls ? await (await import('./tls/server.ts')).acceptTls(fromStart, seed, hostnames) : fromStart;
  const absolute = (head: MessageHead): MessageHead => {
    if (!head.target.startsWith('/')) throw new Refusal(400, 'this is no proxy: a request must be for a path');
    // The policy refuses a Host that is none of these.
    const named = head.headers.get('host')?.toLowerCase().replace(/:\d*$/, '');
    const hostname = hostnames.find((one) => one === named) ?? hostnames[0];
    return { ...head, target: `${isTls ? 'https' : 'http'}://${hostname}:${port}${head.target}` };
  };
  return wire && { wire, absolute };
}

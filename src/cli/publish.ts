import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { Readable, Writable } from 'node:stream';
import { finished, pipeline } from 'node:stream/promises';
import type { Sandbox } from 'hermitsh';
import { UsageError } from './usage.ts';

/** Never another address: a sandbox's server is not for the network that this machine is on. */
const LOOPBACK = '127.0.0.1';

function parsePorts(flag: string): [hostPort: number, port: number] {
  const ports = /^(\d+):(\d+)$/.exec(flag)?.slice(1).map(Number);
  if (!ports?.every((port) => port >= 1 && port <= 65535))
    throw new UsageError(`--publish needs HOSTPORT:PORT, each from 1 to 65535, but got '${flag}'`);
  return [ports[0], ports[1]];
}

async function forward(client: Socket, sandbox: Sandbox, port: number): Promise<void> {
  await using server = await sandbox.connect(port);
  const input = Writable.fromWeb(server.writable);
  client.on('close', () => client.readableEnded || input.destroy()).pipe(input);
  await Promise.all([
    // A server may answer and hang up without reading everything. Its answer must still arrive.
    finished(input).catch(() => client.resume()),
    pipeline(Readable.fromWeb(server.readable as never), client),
  ]);
}

/** Joins ports of this machine to the sandbox's, until the sandbox is disposed of. */
export async function publish(sandbox: Sandbox, flags: readonly string[]): Promise<void> {
  for (const [hostPort, port] of flags.map(parsePorts)) {
    const listener = createServer({ allowHalfOpen: true, noDelay: true }, (client: Socket) => {
      // The end of the command must not wait for a browser's idle connections.
      client.unref().on('error', () => client.destroy());
      forward(client, sandbox, port).catch(() => client.destroy());
    });
    sandbox.onDispose(() => listener.close());
    await once(listener.listen(hostPort, LOOPBACK), 'listening').catch(({ code }: NodeJS.ErrnoException) => {
      const reason = code === 'EADDRINUSE' ? 'it is in use' : code === 'EACCES' ? 'permission denied' : code;
      throw new UsageError(`--publish cannot listen on ${LOOPBACK}:${hostPort}: ${reason}`, 125);
    });
  }
}

import { readdirSync, readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Duplex } from 'node:stream';
import { connect } from 'node:tls';
import type { Sandbox } from 'hermitsh';

/** A server on this machine's loopback, which remembers what it was asked. */
export async function serve(listener: RequestListener) {
  const requests: IncomingMessage[] = [];
  const server = createServer((request, response) => {
    requests.push(request);
    listener(request, response);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

/** Starts a script in a sandbox, and resolves once it listens. */
export async function listening(sandbox: Sandbox, script: string) {
  const opened = new Promise<number>((resolve) => sandbox.onPortOpen(resolve));
  const execution = await sandbox.spawn('bash', ['-c', script]);
  await opened;
  return execution;
}

/** The first bytes of Node's TLS client. */
export async function clientHello() {
  let write: (bytes: Buffer) => void;
  const hello = new Promise<Buffer>((resolve) => (write = resolve));
  const client = connect({ socket: new Duplex({ read() {}, write }), servername: 'a.test', ecdhCurve: 'X25519' });
  return hello.finally(() => client.destroy());
}

/** The npm package ws, as `files` for a sandbox. */
export const WS_PACKAGE = Object.fromEntries(
  readdirSync('node_modules/ws', { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.js(on)?$/.test(name))
    .map((name) => [`node_modules/ws/${name}`, readFileSync(`node_modules/ws/${name}`, 'utf8')]),
);

import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createAdaptorServer } from '@hono/node-server';
import { Runtime } from 'hermitsh';
import { DEFAULT_MAX_TIMEOUT_MS, guardedApp } from '../server/guarded-app.ts';
import { defaultMemoryBytes } from '../server/memory.ts';
import { RuntimeRegistry } from '../server/registry.ts';
import { addRegistryRoutes } from '../server/routes.ts';
import { DataFolder } from './data-folder.ts';
import { SANDBOX_FLAGS, sandboxOptionsFrom } from './sandbox-flags.ts';
import { subcommand, UsageError, type Values } from './usage.ts';

const HELP = `Usage: HERMITSH_TOKEN=SECRET hermitsh serve [OPTIONS]

Serves named sandboxes over HTTP. /openapi.json describes the routes.

Options:
  --host ADDRESS       by default 127.0.0.1
  --port PORT          by default 8787; 0 takes a free one
  --token TOKEN        in place of HERMITSH_TOKEN; this machine's other users can see it
  --data FOLDER        keep the sandboxes there, with their processes, so that they outlast the server
  --max-sandboxes N    by default 1000, or 100000 with --data
  --max-memory BYTES   for all sandboxes' memory and files; by default a third of the machine's
  --max-body BYTES     by default 16777216
  --env, --mount, --allow-net, --allow-private, --deterministic
                       for every sandbox; see hermitsh --help
`;

const FLAGS = {
  ...SANDBOX_FLAGS,
  host: { type: 'string', default: '127.0.0.1' },
  port: { type: 'string', default: '8787' },
  data: { type: 'string' },
  token: { type: 'string' },
  'max-sandboxes': { type: 'string' },
  'max-memory': { type: 'string' },
  'max-body': { type: 'string' },
} as const;

function wholeNumber(flag: string, text: string | undefined, least = 1, most = Infinity): number | undefined {
  if (text === undefined) return undefined;
  if (!/^\d+$/.test(text) || Number(text) < least || Number(text) > most)
    throw new UsageError(`--${flag} cannot be '${text}'`);
  return Number(text);
}

async function serve(values: Values<typeof FLAGS>): Promise<number> {
  // Node takes an empty address for all of them.
  if (values.host === '') throw new UsageError('--host needs an address');
  const token = values.token ?? process.env.HERMITSH_TOKEN;
  if (!token) throw new UsageError('serve needs a token: set HERMITSH_TOKEN, or give --token');
  const port = wholeNumber('port', values.port, 0, 65535);
  const { data } = values;
  if (data === '') throw new UsageError('--data needs a folder');
  const maxSandboxes = wholeNumber('max-sandboxes', values['max-sandboxes']) ?? (data ? 100_000 : 1000);
  const app = guardedApp(token, wholeNumber('max-body', values['max-body']));
  const sandboxOptions = await sandboxOptionsFrom(values, data);

  await using runtime = new Runtime({
    memoryBytes: wholeNumber('max-memory', values['max-memory']) ?? defaultMemoryBytes(),
  });
  // A bad flag should stop the server, and not each of its clients.
  await (await runtime.create(sandboxOptions)).dispose();
  await using folder = data ? await DataFolder.open(data, runtime, sandboxOptions, maxSandboxes) : undefined;
  addRegistryRoutes(app, folder ?? new RuntimeRegistry(runtime, sandboxOptions, maxSandboxes), DEFAULT_MAX_TIMEOUT_MS);
  const server = createAdaptorServer({ fetch: app.fetch }) as Server;
  await once(server.listen(port, values.host), 'listening').catch(({ message }: Error) => {
    throw new UsageError(message, 1);
  });
  const { address, family, port: bound } = server.address() as AddressInfo;
  const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  console.log(`Listening on http://${family === 'IPv6' ? `[${address}]` : address}:${bound}`);

  await stopped;
  server.close();
  server.closeAllConnections();
  return 0;
}

export default subcommand({ name: 'serve', help: HELP, flags: FLAGS }, serve);

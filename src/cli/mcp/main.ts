import { Sandbox } from 'hermitsh';
import * as is from '../../base/checks.ts';
import { SANDBOX_FLAGS, sandboxOptionsFrom } from '../sandbox-flags.ts';
import { resume } from '../state-file.ts';
import { parseTime, subcommand, UsageError, type Values } from '../usage.ts';
import { fileTools } from './file-tools.ts';
import { McpServer } from './server.ts';
import { bash, diff, SESSION } from './shell-tools.ts';

const HELP = `Usage: hermitsh mcp [OPTIONS]

Serves one sandbox over the Model Context Protocol, on standard input and output.
Its tools are bash, read_file, write_file, edit_file and, with a mount to review, diff.

Options:
  --cwd PATH      the working directory; by default /home/user
  --state FILE    keep the sandbox there, with its shell, so that it outlasts the server;
                  hermitsh diff FILE shows its changes to the mounts, and hermitsh apply FILE writes them
  --timeout TIME  the longest that a command may run; by default 50s, since most clients give up at 60
  --env, --mount, --allow-net, --allow-private, --deterministic
                  see hermitsh --help
`;

const FLAGS = {
  ...SANDBOX_FLAGS,
  cwd: { type: 'string' },
  state: { type: 'string' },
  timeout: { type: 'string', default: '50s' },
} as const;

async function mcp(values: Values<typeof FLAGS>): Promise<number> {
  const timeoutMs = parseTime(values.timeout);
  const { state } = values;
  if (state === '') throw new UsageError('--state needs a file');
  const server = await McpServer.load();
  const options = { ...(await sandboxOptionsFrom(values, state)), cwd: values.cwd };
  await using sandbox = await (state ? resume(state, options) : Sandbox.create(options));

  const resolve = async (path: string): Promise<string> => {
    is.check('path', path, is.name);
    return path.startsWith('/') ? path : `${(await sandbox.session(SESSION)).cwd.replace(/\/$/, '')}/${path}`;
  };
  const reviewed = Object.entries(options.mounts ?? {}).flatMap(([path, { writable }]) => (writable ? [] : [path]));
  await server.serve([
    bash(sandbox, options, timeoutMs, (text) => server.noteOutput(text)),
    ...fileTools(sandbox.fs, resolve),
    ...(reviewed.length > 0 ? [diff(sandbox, reviewed, resolve)] : []),
  ]);
  return 0;
}

export default subcommand({ name: 'mcp', help: HELP, flags: FLAGS }, mcp);

import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import { join } from 'node:path';
import { nodeError } from '../core/errors.ts';
import { moduleFolders } from '../loader/resolve.ts';
import { type Config, NPM_VERSION, readJson } from './config.ts';
import { say } from './report.ts';

export interface Outcome {
  readonly status: number;
  readonly output: string;
}

export function binFolders(from: string): string[] {
  return moduleFolders(from).map((folder: string): string => join(folder, '.bin'));
}

export function quote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Runs a command line with the project's programs on its path. With `capture`, its output is kept and not shown. */
export function runShell(
  config: Config,
  line: string,
  how: { cwd: string; bins: string[]; env?: object; capture?: boolean },
): Promise<Outcome> {
  const inherited = [...config.flags].map(([name, values]: [string, string[]]): unknown[] => [
    `npm_config_${name.replaceAll('-', '_')}`,
    values.at(-1),
  ]);
  const env = {
    ...process.env,
    ...Object.fromEntries(inherited),
    npm_config_prefix: undefined,
    npm_config_call: undefined,
    npm_config_package: undefined,
    npm_config_local_prefix: config.root,
    npm_config_user_agent: `npm/${NPM_VERSION} node/${process.version} linux ${process.arch}`,
    npm_command: config.words[0],
    npm_execpath: '/usr/bin/npm',
    npm_node_execpath: process.execPath,
    NODE: process.execPath,
    INIT_CWD: process.cwd(),
    PATH: [...how.bins, process.env.PATH].join(':'),
    ...how.env,
  };
  const child = spawn(config.get('script-shell') ?? '/bin/sh', ['-c', line], {
    cwd: how.cwd,
    env,
    stdio: how.capture ? ['ignore', 'pipe', 'pipe'] : 'inherit',
  });
  const forward = (signal: NodeJS.Signals): boolean => child.kill(signal);
  process.prependListener('SIGINT', forward).prependListener('SIGTERM', forward);
  const chunks: Buffer[] = [];
  for (const stream of [child.stdout, child.stderr]) stream?.on('data', (chunk: Buffer): number => chunks.push(chunk));
  return new Promise((resolve: Callback, reject: Callback): void => {
    child.on('error', reject).on('close', (code: number | null, signal: NodeJS.Signals): void => {
      process.off('SIGINT', forward).off('SIGTERM', forward);
      resolve({ status: code ?? 128 + constants.signals[signal], output: chunks.join('') });
    });
  });
}

/** Runs one of a package's scripts, if it has it, and throws if that fails. */
export async function runScript(
  config: Config,
  folder: string,
  json: Loose,
  event: string,
  how: { args?: string[]; capture?: boolean } = {},
): Promise<void> {
  const script = json.scripts?.[event];
  if (typeof script !== 'string') return;
  const line = [script, ...(how.args ?? []).map(quote)].join(' ');
  const owner = json.name && json.version ? `${json.name}@${json.version} ` : '';
  if (!how.capture) say(`\n> ${owner}${event}\n> ${[script, ...(how.args ?? [])].join(' ')}\n`);
  const env = {
    ...Object.fromEntries(
      Object.entries(json.config ?? {}).map(([name, value]: [string, unknown]): unknown[] => [
        `npm_package_config_${name}`,
        value,
      ]),
    ),
    npm_lifecycle_event: event,
    npm_lifecycle_script: script,
    npm_package_json: join(folder, 'package.json'),
    npm_package_name: json.name,
    npm_package_version: json.version,
  };
  const { status, output } = await runShell(config, line, {
    cwd: folder,
    bins: binFolders(folder),
    env,
    capture: how.capture,
  });
  if (status === 0) return;
  const error = nodeError(`${status}`, `path ${folder}\ncommand failed\ncommand sh -c ${line}\n${output}`.trim());
  throw Object.assign(error, { status, shown: !how.capture });
}

export async function run(config: Config, [event, ...args]: string[]): Promise<void> {
  const json = readJson(join(config.root, 'package.json'));
  if (event === undefined) {
    for (const [name, script] of Object.entries(json.scripts ?? {})) say(`  ${name}\n    ${script}`);
    return;
  }
  if (event === 'start') json.scripts = { start: 'node server.js', ...json.scripts };
  if (typeof json.scripts?.[event] !== 'string') {
    if (config.is('if-present')) return;
    throw new Error(`Missing script: "${event}"\n\nTo see a list of scripts, run:\n  npm run`);
  }
  const around = !config.is('ignore-scripts');
  if (around) await runScript(config, config.root, json, `pre${event}`);
  await runScript(config, config.root, json, event, { args });
  if (around) await runScript(config, config.root, json, `post${event}`);
}

import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { contentOf, digest, stage, withLock } from '../../wasm/driver/cache.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const TOOLS = join(ROOT, 'test/package/tools');

/** As in a user's own terminal: nothing from the test runner, and no tool that reports home. */
export const ENV = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(VITEST|NODE_ENV$|TEST$)/.test(name))),
  NO_COLOR: '1',
  DO_NOT_TRACK: '1',
  NEXT_TELEMETRY_DISABLED: '1',
  DENO_NO_UPDATE_CHECK: '1',
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_HIDE_BANNER: 'true',
};

export async function run(cwd: string, command: string, ...args: string[]) {
  try {
    return (await promisify(execFile)(command, args, { cwd, env: ENV, maxBuffer: 1 << 26 })).stdout;
  } catch (error) {
    const { message, stdout } = error as Error & { stdout: string };
    throw new Error(`${message}\n${stdout}`);
  }
}

/** Installs the package.json of a folder in the cache. */
export const installed = (owner: string, manifest: string) =>
  stage({
    owner,
    step: 'install',
    inputs: contentOf(manifest),
    brief: true,
    async run(folder, log) {
      cpSync(manifest, folder, { recursive: true });
      await log.run(['npm', 'install', '--no-audit', '--no-fund'], folder, ENV);
    },
  });

/** Other runtimes and bundlers, which are too large for every checkout's node_modules. */
export const tools = installed('consumers', TOOLS);

export const tool = (name: string) => join(tools.path, 'node_modules/.bin', name);
/** For a tool that is there in several versions. */
export const toolFile = (path: string) => join(tools.path, 'node_modules', path);
export const ownTool = (name: string) => join(ROOT, 'node_modules/.bin', name);

/** An empty npm project outside the checkout. */
export function newProject() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'consumer-')));
  writeFileSync(join(folder, 'package.json'), '{ "private": true, "type": "module" }');
  return folder;
}

/** Packs what has been built, and gives the tarball's path. */
export async function pack(folder: string) {
  let name = '';
  // Test files run side by side, and the types must not be packed while they are written.
  await withLock(`pack-${digest(ROOT)}`, async () => {
    await run(ROOT, 'npm', 'run', '-s', 'build:tarball');
    name = await run(ROOT, 'npm', 'pack', '--ignore-scripts', '--silent', '--pack-destination', folder);
  });
  return join(folder, name.trim());
}

/** Installs as a user would, and gives npm's warnings. */
export async function install(project: string, ...packages: string[]) {
  const flags = ['--no-audit', '--no-fund', '--no-update-notifier', '--prefer-offline', '--loglevel=warn'];
  return (await promisify(execFile)('npm', ['install', ...flags, ...packages], { cwd: project, env: ENV })).stderr;
}

export const installTarball = async (project: string) => install(project, await pack(project));

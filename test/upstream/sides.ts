/** The two places where a test runs. Both have the same files at the same path. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { type ProgramPackage, Sandbox, SandboxError } from 'hermitsh';
import { installPackages } from '../../wasm/driver/debian.ts';
import { sourceTreeOf } from '../../wasm/driver/recipes.ts';
import { asUser, NATIVE_BUILDS, NATIVE_LOCALES } from '../support/native.ts';
import { installNativeBuilds } from '../support/native-builds.ts';
import { helpersForLinux, helpersForSandbox } from './helpers.ts';
import { SUITES, type UpstreamTest } from './suites.ts';

export interface Outcome {
  /** Null if it ran out of time or past a limit. */
  status: number | null;
  log: string;
}

export const SKIPPED = 77;
const TIMEOUT_MS = Number(process.env.UPSTREAM_TIMEOUT_MS ?? 180_000);
const HARNESS = fileURLToPath(new URL('harness', import.meta.url));
const shell = (script: string, ...args: string[]) =>
  execFileSync('bash', ['--norc', '-ec', script, ...args], { maxBuffer: 1 << 28 });

const topOf = (name: string) => `/tmp/hermitsh-upstream/${name}`;
const environmentOf = (top: string, scratch: string, user = 'user') => ({
  PATH: `${top}/harness:/usr/local/bin:/usr/bin:/bin:/usr/sbin`,
  HOME: scratch,
  TMPDIR: scratch,
  LANG: 'C.UTF-8',
  USER: user,
  LOGNAME: user,
  SHELL: '/bin/bash',
});

async function archiveOf(name: string) {
  const { paths, prepare = '' } = SUITES[name];
  const script = `copy=$(mktemp -d); trap 'rm -rf "$copy"' EXIT; cd "$0"; cp -a --parents "\${@:2}" "$copy"; cd "$copy"
    cp -a "$1" .; ln -s /usr/bin/bash harness/sh; chmod 755 .; (${prepare}\n:) >&2; tar -c .`;
  return shell(script, await sourceTreeOf(name), HARNESS, ...paths);
}

/** One of jq's tests prints gigabytes. */
const KEEP_LOG = "sh -c 'head -c 16M; exec cat >/dev/null'";

export async function onLinux(name: string) {
  await installPackages([
    'gawk',
    'make',
    'perl',
    'git',
    'ripgrep',
    'rsync',
    'python3',
    'zlib1g-dev',
    'libpcre2-dev',
    'libpopt-dev',
  ]);
  await installNativeBuilds();
  const top = topOf(name);
  const { helpers, install = '' } = SUITES[name];
  const remove = (path: string) => shell('[ ! -e "$0" ] || chmod -R u+rwx "$0"; rm -rf "$0"', path);
  const handOver = (path: string) => asUser.uid && shell('chown -hR "$1:$1" "$0"', path, `${asUser.uid}`);
  remove(top);
  execFileSync('sh', ['-c', 'mkdir -p "$0"; tar -xC "$0"', top], { input: await archiveOf(name) });
  // jq's scripts run ./jq, and its other tests take it from the PATH.
  shell('for folder in "$0" "$0/harness"; do ln -sf "$1"/bin/* "$folder"; done', top, NATIVE_BUILDS);
  if (helpers) shell('cp "$1"/* "$0/harness"', top, await helpersForLinux(name, helpers));
  shell(`cd "$0"; PATH=/usr/bin:/bin; ${install}`, top);
  handOver(top);

  async function run({ script, user }: UpstreamTest): Promise<Outcome> {
    const scratch = mkdtempSync('/tmp/upstream-');
    chmodSync(scratch, 0o755);
    if (!user) handOver(scratch);
    const log = openSync(`${scratch}.log`, 'w');
    // `timeout` ends the whole process group. The pipe is for tests that reopen /dev/stderr.
    const wrapper = `umask 022; set -o pipefail; timeout -s KILL ${TIMEOUT_MS / 1000} bash -c "$0" 2>&1 | timeout ${TIMEOUT_MS / 1000} ${KEEP_LOG}`;
    const env = { ...environmentOf(top, scratch, user), ...NATIVE_LOCALES };
    const child = spawn('bash', ['-c', wrapper, script], {
      cwd: top,
      env,
      stdio: ['ignore', log, log],
      detached: true,
      ...(user ? {} : asUser),
    });
    const [status] = await once(child, 'exit');
    closeSync(log);
    const outcome = { status: status === 137 ? null : status, log: readFileSync(`${scratch}.log`, 'utf8') };
    rmSync(`${scratch}.log`);
    remove(scratch);
    return outcome;
  }
  return { run, close: () => remove(top) };
}

export async function onOurKernel(name: string, packages: string[] = []) {
  const top = topOf(name);
  const { helpers, install = '' } = SUITES[name];
  const scratch = '/tmp/scratch';
  const programs: Record<string, ProgramPackage> = helpers ? { helpers: await helpersForSandbox(name, helpers) } : {};
  for (const added of packages) programs[added] = (await import(`../../packages/${added}/dist/index.js`)).default;
  const base = await Sandbox.create({
    files: { [top]: null, [scratch]: null },
    programs,
    cwd: top,
    env: environmentOf(top, scratch),
  });
  const unpacked = await base.exec(`set -e; tar -x; ${install}`, {
    stdin: await archiveOf(name),
    timeoutMs: TIMEOUT_MS,
  });
  if (unpacked.exitCode !== 0) throw new Error(unpacked.stderr);

  async function run({ script, user }: UpstreamTest): Promise<Outcome> {
    const sandbox = await base.fork();
    try {
      const { exitCode, stdout } = await sandbox.exec(`exec 2>&1; (${script}\n); exit`, {
        user,
        env: environmentOf(top, scratch, user),
        timeoutMs: TIMEOUT_MS,
        stripAnsi: false,
      });
      return { status: exitCode, log: stdout };
    } catch (error) {
      if (!(error instanceof SandboxError)) throw error;
      return { status: null, log: `${error.result?.stdout.slice(-5000) ?? ''}\n${error.message}` };
    } finally {
      await sandbox.dispose();
    }
  }
  return { run, close: () => base.dispose() };
}

/** The two places where a test runs. Both have the same files at the same path. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Sandbox, SandboxError } from 'hermitsh';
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
  /** What a replayed test ran natively. */
  recording?: string;
}

const TIMEOUT_MS = Number(process.env.UPSTREAM_TIMEOUT_MS ?? 180_000);
const HARNESS = fileURLToPath(new URL('harness', import.meta.url));
const shell = (script: string, ...args: string[]) =>
  execFileSync('bash', ['--norc', '-ec', script, ...args], { maxBuffer: 1 << 28 });

/** The same for every run, as recordings mention it. */
const topOf = (name: string) => `/tmp/hermitsh-upstream/${name}`;
const environmentOf = (top: string, scratch: string) => ({
  PATH: `${top}/harness:/usr/local/bin:/usr/bin:/bin:/usr/sbin`,
  HOME: scratch,
  TMPDIR: scratch,
  RECORDING: `${scratch}/recording`,
  LANG: 'C.UTF-8',
  USER: 'user',
  LOGNAME: 'user',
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
  await installPackages(['gawk', 'make', 'perl']);
  await installNativeBuilds();
  const top = topOf(name);
  const { helpers } = SUITES[name];
  const remove = (path: string) => shell('[ ! -e "$0" ] || chmod -R u+rwx "$0"; rm -rf "$0"', path);
  const handOver = (path: string) => asUser.uid && shell('chown -hR "$1:$1" "$0"', path, `${asUser.uid}`);
  remove(top);
  execFileSync('sh', ['-c', 'mkdir -p "$0"; tar -xC "$0"', top], { input: await archiveOf(name) });
  // jq's scripts run ./jq, and its other tests take it from the PATH.
  shell('for folder in "$0" "$0/harness"; do ln -sf "$1"/bin/* "$folder"; done', top, NATIVE_BUILDS);
  if (helpers) shell('cp "$1"/* "$0/harness"', top, await helpersForLinux(name, helpers));
  handOver(top);

  async function run({ script, replayed }: UpstreamTest): Promise<Outcome> {
    const scratch = mkdtempSync('/tmp/upstream-');
    handOver(scratch);
    const log = openSync(`${scratch}.log`, 'w');
    // `timeout` ends the whole process group. The pipe is for tests that reopen /dev/stderr.
    const wrapper = `umask 022; set -o pipefail; timeout -s KILL ${TIMEOUT_MS / 1000} bash -c "$0" 2>&1 | timeout ${TIMEOUT_MS / 1000} ${KEEP_LOG}`;
    const env = { ...environmentOf(top, scratch), ...NATIVE_LOCALES };
    const child = spawn('bash', ['-c', wrapper, script], {
      cwd: top,
      env,
      stdio: ['ignore', log, log],
      detached: true,
      ...asUser,
    });
    const [status] = await once(child, 'exit');
    closeSync(log);
    const recording = replayed && status === 0 ? readFileSync(env.RECORDING, 'latin1') : undefined;
    const outcome = { status: status === 137 ? null : status, log: readFileSync(`${scratch}.log`, 'utf8'), recording };
    rmSync(`${scratch}.log`);
    remove(scratch);
    return outcome;
  }
  return { run, close: () => remove(top) };
}

export async function onOurKernel(name: string) {
  const top = topOf(name);
  const { helpers } = SUITES[name];
  const env = environmentOf(top, '/tmp/scratch');
  const base = await Sandbox.create({
    files: { [top]: null, [env.TMPDIR]: null },
    programs: helpers && { helpers: await helpersForSandbox(name, helpers) },
    cwd: top,
    env,
  });
  const unpacked = await base.exec('tar -x', { stdin: await archiveOf(name) });
  if (unpacked.exitCode !== 0) throw new Error(unpacked.stderr);

  async function run({ script }: UpstreamTest, recording?: string): Promise<Outcome> {
    const sandbox = await base.fork();
    try {
      if (recording) await sandbox.fs.writeFile(env.RECORDING, recording);
      const command = recording ? 'bash "$RECORDING"' : script;
      const { exitCode, stdout } = await sandbox.exec(`exec 2>&1; (${command}\n); exit`, {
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

import { spawnSync } from 'node:child_process';
import { chownSync, mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';

const HOME = '/home/user';
export const isRoot = process.getuid?.() === 0;
/** Root ignores permissions, so the oracle runs as an ordinary user. */
export const asUser = isRoot ? { uid: 1000, gid: 1000 } : {};

/** Where native-builds.ts puts its files. The cache may be closed to the oracle's user. */
export const NATIVE_BUILDS = join(tmpdir(), `hermitsh-oracle-${process.getuid?.()}`);
/** With this in its environment, a native program finds en_US.UTF-8. */
export const NATIVE_LOCALES = { LOCPATH: join(NATIVE_BUILDS, 'locales') };

export interface Script {
  script: string;
  /** Relative to the home folder, or below /home/user. */
  files?: Record<string, string | Uint8Array>;
  stdin?: string | Uint8Array;
  env?: Record<string, string>;
  /** Natively, this needs the tests to run as root. */
  user?: 'root';
}

/** Runs a script on this machine's bash, in a scratch folder that stands for /home/user. Output has one character a byte. */
export function onLinux({ script, files = {}, stdin, env, user }: Script) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'oracle-')));
  for (const [name, content] of Object.entries(files)) {
    const path = join(home, name.startsWith('/') ? relative(HOME, name) : name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
  if (isRoot && Object.keys(files).length > 0) spawnSync('chown', ['-R', '1000:1000', home]);
  else if (isRoot) chownSync(home, 1000, 1000);
  // Node gives a child sockets, which /dev/stdout cannot reopen, so real pipes are put in between.
  const feed = stdin === undefined ? 'exec </dev/null;' : 'exec < <(cat);';
  // The wrapper's own report of a fatal signal is dropped.
  const run = '{ SHLVL=0 bash -c "$0" 2>&4 3>&- 4>&-; } 4>&1 >&3 2>/dev/null';
  const wrapper = `umask 022; ${feed} set -o pipefail; { ${run} | cat >&2; } 3>&1 | cat`;
  const { stdout, stderr, status } = spawnSync('bash', ['--norc', '-c', wrapper, script], {
    cwd: home,
    input: stdin,
    env: {
      HOME: home,
      LANG: 'C.UTF-8',
      LOGNAME: 'user',
      PATH: `${NATIVE_BUILDS}/bin:/usr/bin:/bin`,
      SHELL: '/bin/bash',
      USER: 'user',
      ...env,
    },
    maxBuffer: 1 << 30,
    timeout: 60_000,
    ...(user ? {} : asUser),
  });
  spawnSync('bash', ['-c', 'chmod -R u+rwx "$0"; rm -rf "$0"', home]);
  const text = (bytes: Buffer) => bytes.toString('latin1').replaceAll(home, HOME);
  return { stdout: text(stdout), stderr: text(stderr), exitCode: status };
}

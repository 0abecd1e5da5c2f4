import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { Sandbox } from 'hermitsh';
import { afterAll } from 'vitest';

const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'mounts-')));
afterAll(() => fs.rmSync(scratch, { recursive: true, force: true }));

export function folder(files = {}) {
  const root = fs.mkdtempSync(join(scratch, 'root-'));
  fs.chmodSync(root, 0o755);
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), content);
  }
  return root;
}

export function copyOf(root) {
  const copy = folder();
  spawnSync('cp', ['-a', `${root}/.`, copy]);
  return copy;
}

export const FILES = { a: 'one\n', 'd/b': 'two\n', 'd/e/c': 'three\n' };
export const DESCRIBE = `find . -mindepth 1 -printf '%p %y %m %l\\n' | LC_ALL=C sort; find . -type f -exec cksum {} + | LC_ALL=C sort`;

export const ENV = {
  PATH: '/usr/bin:/bin',
  LANG: 'C.UTF-8',
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  ...Object.fromEntries(
    ['AUTHOR', 'COMMITTER'].flatMap((who) => [
      [`GIT_${who}_NAME`, 'A'],
      [`GIT_${who}_EMAIL`, 'a@example.test'],
      [`GIT_${who}_DATE`, '1700000000 +0000'],
    ]),
  ),
};

export const native = (root, script, input?) =>
  spawnSync('bash', ['-c', `umask 022; ${script}`], {
    cwd: root,
    encoding: 'utf8',
    env: { ...ENV, ELSEWHERE: `${root}.x` },
    input,
  }).stdout;

/** `mount` is a folder of this machine, or the options of a mount. */
export const mounted = (mount, writable = false, options = {}) =>
  Sandbox.create({
    mounts: { '/m': { writable, ...(typeof mount === 'string' ? { fs, root: mount } : mount) } },
    cwd: '/m',
    env: { ...ENV, ELSEWHERE: '/tmp/x' },
    ...options,
  });

export async function output(sandbox, script) {
  const { stdout, stderr } = await sandbox.exec(script);
  return stdout + stderr;
}

export const changesOf = async (sandbox) =>
  (await sandbox.changes()).map(({ kind, path, conflict }) => `${kind} ${path}${conflict ? ' !' : ''}`);

const ON_PATHS = 'lstat realpath readdir readlink readFile open mkdir rmdir unlink rename symlink chmod utimes'.split(
  ' ',
);
const ON_FILES = 'stat read write truncate utimes sync close'.split(' ');
const READS = /^(lstat|realpath|read.*|stat|close)$/;

/** A filesystem with a record of its calls. `beforeChange` hears of each that would change it, and may throw. */
export function watched(real = fs.promises, root?) {
  const host = { calls: [], openFiles: 0, beforeChange: (_call, _path) => {}, mount: { root, fs: {} } };
  const wrap =
    (target, name, path?) =>
    async (...args) => {
      host.calls.push(`${name} ${path ?? args[0]}`);
      if (!READS.test(name) && !(name === 'open' && args[1] === 'r')) await host.beforeChange(name, path ?? args[0]);
      const result = await target[name](...args);
      host.openFiles += Number(name === 'open') - Number(name === 'close');
      return name === 'open' ? Object.fromEntries(ON_FILES.map((call) => [call, wrap(result, call, args[0])])) : result;
    };
  host.mount.fs = Object.fromEntries(ON_PATHS.map((name) => [name, wrap(real, name)]));
  return host;
}

export const noRoom = () => Object.assign(new Error('no room'), { code: 'ENOSPC' });

const name = fc.constantFrom('a', 'n', 'd', 'd/b', 'd/e', 'd/e/c', 'n/d', 'd/n', 'n/b');

/** One random change to the tree of FILES. It may fail, as it then does natively. */
export const step = fc
  .tuple(fc.nat(17), name, name)
  .map(([kind, a, b]) =>
    [
      `seq 60000 > ${a}`,
      `echo more >> ${a}`,
      `mkdir -p ${a}`,
      `mv -T ${a} ${b}`,
      `mv -T ${a} t && { mv -T ${b} ${a}; mv -T t ${b}; }`,
      `rm -r ${a}`,
      `ln -sT nowhere/${a} ${b}`,
      `truncate -s 3 ${a}`,
      `chmod 750 ${a}`,
      `sed -i s/o/0/ ${a}`,
      `cat ${a}; ls`,
      `mv -T ${a} "$ELSEWHERE" && mv -T "$ELSEWHERE" ${a}`,
      `rm -r ${a}; mkdir ${a}`,
      `mv -T ${a} ${b} && mkdir ${a}`,
      `printf '\\0\\377${b}' | dd of=${a} bs=2 seek=1 conv=notrunc status=none`,
      `touch ${a}`,
      `cp -T ${a} ${b}`,
      `printf 'caf\\351\\r\\n' > ${a}`,
    ].at(kind),
  );

export const script = fc.array(step, { minLength: 1, maxLength: 5 }).map((steps) => steps.join('\n'));

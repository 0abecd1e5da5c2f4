import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { onLinux } from '../support/native.ts';

const CLI = resolve('dist/cli.js');
const folder = mkdtempSync(join(tmpdir(), 'cli-'));
afterAll(() => rmSync(folder, { recursive: true }));

function hermitsh(args: string[], input: string | Buffer = '') {
  const { stdout, stderr, status } = spawnSync('node', [CLI, ...args], {
    input,
    cwd: folder,
    encoding: 'latin1',
    maxBuffer: 1 << 30,
    env: { ...process.env, SECRET: 's' },
  });
  return { stdout, stderr, exitCode: status };
}

test('-c is bash -c, and the status passes through', () => {
  expect(
    hermitsh(['--env', 'A=1=2', '-c', 'echo "$0 $* $A [$SECRET]"; echo e >&2; exit 7', 'name', '--x', 'y']),
  ).toEqual({ stdout: 'name --x y 1=2 []\n', stderr: 'e\n', exitCode: 7 });
});

test('a file runs with its arguments, and so does standard input', () => {
  writeFileSync(join(folder, 'script.sh'), 'echo "$0 $1"\nnonesuch\n');
  expect(hermitsh(['script.sh', '-a'])).toEqual(
    onLinux({ script: 'bash script.sh -a', files: { 'script.sh': 'echo "$0 $1"\nnonesuch\n' } }),
  );
  expect(hermitsh([], 'echo $((6*7))').stdout).toBe('42\n');
  expect(hermitsh(['absent.sh'])).toMatchObject({
    stderr: 'hermitsh: absent.sh: No such file or directory\n',
    exitCode: 127,
  });
});

test('bytes stream through unchanged', () => {
  const bytes = Buffer.from(Array.from({ length: 3e6 }, (_, at) => (at * 7 + (at >> 8)) & 0xff));
  expect(Buffer.from(hermitsh(['-c', 'cat'], bytes).stdout, 'latin1').equals(bytes)).toBe(true);
});

test('a large log gives what native bash gives', () => {
  const script = "awk '{print $1}' | sort | uniq -c | sort -rn | head";
  const log = Array.from(
    { length: 1.35e6 },
    (_, at) => `10.0.${(at * at) % 251}.${at % 13} - - [01/Jan/2026:00:00:00 +0000] "GET /p/${at} HTTP/1.1" 200 512\n`,
  ).join('');
  expect(log.length).toBeGreaterThan(1e8);
  expect(hermitsh(['-c', script], log)).toEqual(onLinux({ script, stdin: log }));
});

test('--json and --timeout', () => {
  expect(JSON.parse(hermitsh(['-c', 'echo a; echo b >&2; exit 1', '--json']).stdout)).toEqual({
    stdout: 'a\n',
    stderr: 'b\n',
    exitCode: 1,
  });
  expect(hermitsh(['--timeout', '2s', '-c', 'echo a; while :; do :; done'])).toMatchObject({
    stdout: 'a\n',
    stderr: expect.stringContaining('2000 ms'),
    exitCode: 124,
  });
  expect(JSON.parse(hermitsh(['--json', '--timeout=100', '-c', 'sleep 9']).stdout)).toMatchObject({
    exitCode: 124,
    error: { code: 'TIMEOUT' },
  });
});

test.each([['--nope'], ['--timeout', 'soon'], ['-c']])('%s is a usage error', (...args) => {
  expect(hermitsh(args)).toMatchObject({ stderr: expect.stringContaining(args[0]), exitCode: 2 });
});

test('signals pass through', async () => {
  const child = spawn('node', [CLI, '-c', 'trap "exit 9" TERM; echo up; while :; do :; done']);
  await once(child.stdout, 'data');
  child.kill('SIGTERM');
  expect((await once(child, 'exit'))[0]).toBe(9);
});

test('it ends when its reader leaves, and need not wait for the end of its input', () => {
  const { stdout } = spawnSync(
    'bash',
    ['-c', `node ${CLI} -c yes | head -n1; echo \${PIPESTATUS[0]}; yes | node ${CLI} -c 'head -n1'`],
    { encoding: 'utf8' },
  );
  expect(stdout).toBe('y\n141\ny\n');
});

test('on a real terminal it is a shell, and restores the terminal', async () => {
  const command = `stty -g > before; node ${CLI}; echo status=$?; stty -g > after; cmp before after && echo restored`;
  const child = spawn('script', ['-qec', command, '/dev/null'], {
    cwd: folder,
    env: { ...process.env, SHELL: '/bin/bash' },
  });
  let screen = '';
  child.stdout.on('data', (bytes) => (screen += bytes));
  const shows = (pattern: RegExp) => expect.poll(() => screen, { timeout: 60_000 }).toMatch(pattern);
  await shows(/user@hermitsh/);
  child.stdin.write('x=5; echo go$x; while :; do :; done\r');
  await shows(/go5/);
  child.stdin.write('\x03');
  await shows(/\^C.*user@hermitsh/s);
  child.stdin.write('exit $x\r');
  await shows(/status=5\s+restored/);
});

test.each([true, false])('a call that waits keeps Node running, with workers: %s', (workers) => {
  const program = `import { Runtime } from 'hermitsh';
    const sandbox = await new Runtime({ workers: ${workers} }).create();
    console.log(await sandbox.exec('kill -STOP $$', { signal: AbortSignal.timeout(1000) }).catch(({ code }) => code));`;
  expect(spawnSync('node', ['--input-type=module', '-e', program], { encoding: 'utf8' }).stdout).toBe('ABORTED\n');
});

test.each([true, false])('an idle runtime lets Node exit, with workers: %s', (workers) => {
  const program = `import { Runtime } from 'hermitsh';
    const sandbox = await new Runtime({ workers: ${workers} }).create();
    await sandbox.exec('sleep 1000 &>/dev/null & while :; do :; done &>/dev/null &');
    console.log((await (await sandbox.session('s')).exec('sleep .1; echo done')).stdout);`;
  expect(
    spawnSync('node', ['--input-type=module', '-e', program], { encoding: 'utf8', timeout: 60_000 }),
  ).toMatchObject({ stdout: 'done\n\n', status: 0 });
});

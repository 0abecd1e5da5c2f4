import { Runtime } from 'hermitsh';
import { afterAll, expect, test } from 'vitest';
import { STAND_STILL } from '../../src/base/stand-still.ts';
import { memoryStore } from '../stores/memory-store.ts';
import { forge } from './forge.ts';

// With a limit, as in the servers.
const runtime = new Runtime({ memoryBytes: 1 << 30 });
afterAll(() => runtime.dispose());

/** Each call opens the store, and closes it once the sandbox rests, as a server may between any two requests. */
function inNewLives() {
  const store = memoryStore();
  const live = async (work) => {
    await using sandbox = await runtime.create({ store, live: true });
    return await work(sandbox).finally(() => sandbox.rest());
  };
  const run = (script, options = {}) =>
    live(async (sandbox) => (await sandbox.session('s')).exec(script, { keepShell: true, ...options }));
  return { live, run };
}

test('what a job prints between commands goes to the next, once', async () => {
  const { live, run } = inNewLives();
  await run('mkfifo p; { read < p; echo é; printf "\\377" >&2; } &');
  await live((sandbox) => sandbox.exec('echo > p'));
  const { stdout, stderr } = await run('echo next', { encoding: 'bytes' });
  expect([Buffer.from(stdout).toString(), [...stderr]]).toEqual(['é\nnext\n', [255]]);
  expect(await run(':')).toMatchObject({ stdout: '', stderr: '' });
});

test('a job that prints without end waits, however often the store is opened', async () => {
  const { live, run } = inNewLives();
  await run('mkfifo p; { read < p; exec yes; } &');
  await live((sandbox) => sandbox.exec('echo > p'));
  for (let life = 0; life < 4; life++) await live(async () => {});
  await live((sandbox) => sandbox.exec('pkill yes'));
  const { length } = (await run(':')).stdout;
  expect([length >= 512 << 10, length < 1 << 20]).toEqual([true, true]);
});

test.each(['exec true', '(sleep .1; kill -9 $$) &'])('a shell that has ended is reported once: %s', async (script) => {
  const { live, run } = inNewLives();
  await run('cd /tmp');
  await run(script);
  await live((sandbox) => sandbox.exec(':'));
  await live((sandbox) => sandbox.session('s'));
  await expect(run('rm -r *')).rejects.toMatchObject({
    code: 'NO_SHELL',
    message: expect.stringMatching(/^the command did not run.*\(\/tmp\)/),
  });
  expect((await run('pwd')).stdout).toBe('/home/user\n');
});

test('an end that was asked for, or has been reported, is not reported again', async () => {
  const { live, run } = inNewLives();
  await run('exit', { keepShell: false });
  await run(':');
  await live(async (sandbox) => (await sandbox.session('s')).close());
  await run(':');
  await live(async (sandbox) => {
    const session = await sandbox.session('s');
    await session.exec('exec true', { keepShell: true });
    await expect(session.exec(':')).rejects.toMatchObject({ code: 'NO_SHELL' });
  });
  expect((await run(':')).exitCode).toBe(0);
});

test('a run that a crash has cut off is stopped after its timeout, and one without goes on', async () => {
  const store = memoryStore();
  await using first = await runtime.create({ store, live: true });
  const session = await first.session('s');
  await session.exec('x=kept; sleep 1001 &', { timeoutMs: 2000 });
  const forever = (name) => `: > ${name}; while sleep .1; do :; done`;
  await first.spawn('sleep', ['1002']);
  await first.spawn('bash', ['-c', forever('spawn')], { timeoutMs: 2000 });
  for (const run of [
    first.exec(forever('exec'), { timeoutMs: 2000 }),
    session.exec(forever('session'), { timeoutMs: 2000 }),
  ])
    run.catch(() => {});
  await expect.poll(() => first.fs.readdir('.'), { interval: 10, timeout: 30_000 }).toHaveLength(3);
  await using second = await runtime.create({ store: memoryStore(store.records), live: true });
  await second.rest();
  const left = (await second.processes()).map(({ argv }) => argv.join(' '));
  expect(left).toEqual(['bash -c ', 'sleep 1001', 'sleep 1002']);
  expect((await (await second.session('s')).exec('echo $x')).stdout).toBe('kept\n');
});

test('a session of another build keeps its variables and its notice, also if it is first opened to apply changes', async () => {
  await using old = await runtime.create();
  await (await old.session('s')).exec('x=kept');
  const snapshot = forge(await old.snapshot({ live: true }), ({ outline }) => Object.assign(outline, { version: 0 }));
  const store = memoryStore();
  await (await runtime.create({ snapshot, store, live: true, [STAND_STILL]: true })).dispose();
  await using sandbox = await runtime.create({ store, live: true });
  const session = await sandbox.session('s');
  await expect(session.exec(':')).rejects.toThrow('another build');
  expect((await session.exec('echo $x')).stdout).toBe('kept\n');
});

import { Runtime } from 'hermitsh';
import { afterAll, expect, test } from 'vitest';
import { memoryStore } from '../stores/memory-store.ts';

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

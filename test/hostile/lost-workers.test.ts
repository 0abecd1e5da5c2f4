import type { Worker } from 'node:worker_threads';
import { Runtime } from 'hermitsh';
import { bashTool } from 'hermitsh/tools';
import { expect, onTestFinished, test } from 'vitest';
import { failureOf } from '../support/runtimes.ts';

/** A runtime, and its workers in the order in which they started. */
function watchedRuntime(slots: number) {
  const workers: Worker[] = [];
  const note = (worker: Worker) => workers.push(worker);
  process.on('worker', note);
  const runtime = new Runtime({ slots });
  onTestFinished(() => {
    process.off('worker', note);
    return runtime.dispose();
  });
  return { runtime, workers };
}

test('running calls fail, queued ones go on, and acknowledged writes stay', async () => {
  const { runtime, workers } = watchedRuntime(1);
  const sandbox = await runtime.create({ files: { given: 'a' } });
  const session = await sandbox.session('s');
  await sandbox.exec('printf b > by-exec');
  await session.exec('printf c > by-session');
  await (await sandbox.spawn('cp', ['given', 'by-spawn'])).wait();
  await sandbox.fs.writeFile('by-fs', 'e');
  const shell = await sandbox.startShell();
  const execution = await sandbox.spawn('sleep', ['99']);

  const running = failureOf(sandbox.exec('echo started; sleep 99', { onStdout: () => workers[0].terminate() }));
  const queued = sandbox.exec('cat given by-exec by-session by-spawn by-fs');
  expect(await running).toMatchObject({ code: 'CRASHED', result: { stdout: 'started\n' } });
  expect((await queued).stdout).toBe('abcae');
  expect((await shell.closed).error?.code).toBe('CRASHED');
  expect((await failureOf(execution.wait())).code).toBe('CRASHED');
  expect((await failureOf(session.exec('true'))).code).toBe('CRASHED');
});

test.each(['idle', 'busy'])("a tool's next command does not run after its %s session is lost", async (state) => {
  const { runtime, workers } = watchedRuntime(1);
  const sandbox = await runtime.create({ files: { 'build/out': '', source: '' } });
  const run = (command) => bashTool(sandbox, { session: 's' }).execute({ command });
  await run('cd build');
  const session = await sandbox.session('s');
  const running = state === 'busy' && failureOf(run('sleep 99'));
  await expect.poll(() => session.busy).toBe(state === 'busy');
  await workers[0].terminate();
  await running;
  await expect.poll(() => session.closed).toBe(true);
  expect(await failureOf(run('rm -rf ./*'))).toMatchObject({
    code: 'CRASHED',
    message: expect.stringContaining('did not run'),
  });
  expect((await run('ls')).stdout).toBe('build\nsource\n');
});

test('losing the shell worker closes the shell alone', async () => {
  const { runtime, workers } = watchedRuntime(1);
  const sandbox = await runtime.create();
  const shell = await sandbox.startShell();
  const session = await sandbox.session('s');
  expect(workers).toHaveLength(2);
  await workers[1].terminate();
  expect((await shell.closed).error?.message).toContain('shell worker');
  expect((await session.exec('echo alive')).stdout).toBe('alive\n');
  expect((await sandbox.startShell()).running).toBe(true);
});

test('slots start on demand, and an idle sandbox moves away from a busy one with its files', async () => {
  const { runtime, workers } = watchedRuntime(2);
  const [busy, idle] = [await runtime.create(), await runtime.create()];
  const before = await idle.exec('echo kept > f; ln f g; echo $$');
  expect(workers).toHaveLength(1);
  await busy.spawn('bash', ['-c', 'while :; do :; done']);
  const after = await idle.exec('echo more >> g; cat f >&2; echo $$');
  expect(runtime.status().slots).toEqual([
    { sandboxes: 1, working: 1 },
    { sandboxes: 1, working: 0 },
  ]);
  expect([after.stderr, Number(after.stdout) > Number(before.stdout)]).toEqual(['kept\nmore\n', true]);
});

test('a runtime keeps sandboxes by name', async () => {
  const { runtime } = watchedRuntime(1);
  const [first, duplicate] = await Promise.all([runtime.create({}, 'a'), failureOf(runtime.create({}, 'a'))]);
  expect(duplicate).toMatchObject({ code: 'INVALID_ARGUMENT', message: expect.stringContaining('"a"') });
  expect([runtime.get('a'), runtime.list()]).toEqual([first, ['a']]);
  const second = runtime.create({}, 'b');
  expect([runtime.list(), runtime.list({ starting: true })]).toEqual([['a'], ['a', 'b']]);
  await second;
  await runtime.remove('a');
  expect((await failureOf(first.exec('true'))).code).toBe('DISPOSED');
  expect(await failureOf(runtime.remove('a'))).toMatchObject({ code: 'NOT_FOUND' });
  await runtime.dispose();
  expect((await failureOf(runtime.create())).code).toBe('DISPOSED');
});

test('the next call hears of background processes that were lost between calls', async () => {
  const { runtime, workers } = watchedRuntime(1);
  const [busy, idle] = [await runtime.create(), await runtime.create()];
  await Promise.all([busy.exec('sleep 99 &>/dev/null &'), idle.exec('true')]);
  await workers[0].terminate();
  expect((await idle.exec('true')).exitCode).toBe(0);
  const error = await failureOf(busy.exec('touch ran'));
  expect(error).toMatchObject({ code: 'CRASHED', message: expect.stringContaining('background processes') });
  expect((await busy.exec('ls')).stdout).toBe('');
});

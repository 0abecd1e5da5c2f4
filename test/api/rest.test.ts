import { setTimeout } from 'node:timers/promises';
import { Runtime, Sandbox } from 'hermitsh';
import { expect, test } from 'vitest';

test.each([true, false])(
  'a sandbox at rest says when it is due, and waits to be woken (workers: %s)',
  async (workers) => {
    await using runtime = new Runtime({ workers });
    const sandbox = await runtime.create();
    await sandbox.session('s');
    expect(await sandbox.rest()).toBeUndefined();
    const before = Date.now();
    await sandbox.exec('{ sleep 3; echo > woke; sleep 1000; } &> /dev/null &');
    const wakeAt = await sandbox.rest();
    expect([wakeAt >= before + 2990, wakeAt <= Date.now() + 3010]).toEqual([true, true]);
    const changed = [];
    sandbox.onChange((paths) => changed.push(...paths));
    await sandbox.rest();
    await setTimeout(wakeAt - Date.now() + 500);
    expect(changed).toEqual([]);
    expect(await sandbox.rest()).toBeGreaterThan(wakeAt + 999_000);
    expect(changed).toEqual(['/home/user/woke']);
  },
);

test('it does not rest while a job works, sleeps briefly or waits for the host', async () => {
  const slow = () => setTimeout(200, 0);
  await using sandbox = await Sandbox.create({ commands: { slow }, files: { lazy: () => setTimeout(200, 'end\n') } });
  await sandbox.exec('{ for i in {1..50000}; do :; done; sleep .2; slow; cat lazy; } &> log &');
  expect(await sandbox.rest()).toBeUndefined();
  expect(await sandbox.fs.readFile('log', 'utf8')).toBe('end\n');
});

test('any other call gives it its timer back, and disposal ends the wait', async () => {
  const sandbox = await Sandbox.create();
  const woke = new Promise((resolve) => sandbox.onChange(resolve));
  await sandbox.exec('{ sleep 2; echo > woke; while sleep .1; do :; done; } &> /dev/null &');
  await Promise.race([sandbox.rest(), woke]);
  await sandbox.exec(':');
  await woke;
  await Promise.all([expect(sandbox.rest()).rejects.toMatchObject({ code: 'DISPOSED' }), sandbox.dispose()]);
});

test('a deterministic sandbox is never due, since its clock moves only in calls', async () => {
  await using sandbox = await Sandbox.create({ deterministic: true });
  await sandbox.exec('sleep 5 &> /dev/null &');
  expect(await sandbox.rest()).toBeUndefined();
});

import fs from 'node:fs';
import { expect, test } from 'vitest';
import { folder, output } from '../mounts/support.ts';
import { memoryStore } from '../stores/memory-store.ts';
import { failureOf, inBothModes } from '../support/runtimes.ts';
import { say, screen, textOf, until, untilAsleep } from './support.ts';

inBothModes((create) => {
  /** What a new process would find, had this one been killed just now. */
  const afterCrash = (store, options = {}) =>
    create({ store: memoryStore([...store.records]), live: true, ...options });

  test('each result is stored with the processes, through rewrites of the store', async () => {
    const store = memoryStore();
    const sandbox = await create({ store, live: true });
    await say(sandbox, 'exec 5>>gone; rm gone; sleep 999 &');
    let rewrites = 0;
    for (let count = 1; count <= 24; count++) {
      await say(sandbox, `n=${count}; big=$(yes $n | head -c 150000); echo $n > file; echo $n >&5`);
      rewrites += Number(store.records.length === 1);
      if (count % 3 > 0 && store.records.length > 1) continue;
      const crashed = await afterCrash(store);
      expect(await say(crashed, 'echo $n ${big:0:${#n}} $(<file) $(wc -l </dev/fd/5) $(jobs -p | wc -l)')).toBe(
        `${count} ${count} ${count} ${count} 1\n`,
      );
      await crashed.dispose();
    }
    expect(rewrites).toBeGreaterThan(0);
  });

  test('after any record, files and processes are of one moment', async () => {
    const store = memoryStore();
    const sandbox = await create({ store, live: true });
    const counting = await sandbox.spawn('bash', [
      '-c',
      'for ((n = 1; n <= 40; n++)); do echo $n >> log; sleep 0.02; done; cat log',
    ]);
    await counting.wait();
    const [pid, { records }] = [await counting.id(), store];
    const whole = await textOf(counting.stdout());
    let resumed = 0;
    for (let count = 1; count <= records.length; count++) {
      await using crashed = await afterCrash({ records: records.slice(0, count) });
      const attached = await crashed.attach(pid).catch(() => undefined);
      await attached?.wait();
      if (attached) expect([await crashed.fs.readFile('log', 'utf8'), ++resumed > 0]).toEqual([whole, true]);
    }
    expect(resumed).toBeGreaterThan(2);
  });

  test('dispose leaves the processes in the store, where time passes', async () => {
    const store = memoryStore();
    const first = await create({ store, live: true });
    await say(first, 'x=1; (sleep 1.5; echo woke > file) &');
    await untilAsleep(first, 'sleep');
    await first.dispose();
    await new Promise((resolve) => setTimeout(resolve, 1500));
    const second = await create({ store, live: true });
    expect(await say(second, 'wait; echo $x $(<file) $((SECONDS > 0))')).toBe('1 woke 1\n');
  });

  test('what the host does to a sleeping process is stored, though that has not run', async () => {
    const store = memoryStore();
    const sandbox = await create({ store, live: true });
    const controller = new AbortController();
    const aborted = failureOf(sandbox.exec('exec sleep 998', { signal: controller.signal }));
    const killed = await sandbox.spawn('sleep', ['999']);
    const fed = await sandbox.spawn('bash', ['-c', 'mkfifo go; read < go; head -n 1']);
    const commandsAfterCrash = async () => (await (await afterCrash(store)).processes()).map(({ argv }) => argv[1]);
    await until(
      async () => `${(await sandbox.processes()).map(({ state }) => state)}` === 'sleeping,sleeping,sleeping',
    );

    await killed.kill();
    expect(await commandsAfterCrash()).toEqual(['998', '-c']);
    controller.abort();
    await aborted;
    expect(await commandsAfterCrash()).toEqual(['-c']);
    await (await fed.stdin()).write('taken\n');
    const reopened = await afterCrash(store);
    const attached = await reopened.attach(await fed.id());
    await (await attached.stdin()).close();
    await reopened.exec('echo > go');
    expect(await textOf(attached.stdout())).toBe('taken\n');
  });

  test('the shell comes back with what was typed', async () => {
    const store = memoryStore();
    const [first, second] = [screen(), screen()];
    await (await create({ store, live: true })).startShell({ terminal: first.terminal });
    await first.shows(/\$$/);
    first.terminal.input('echo half');
    await first.shows(/half$/);
    await until(async () => {
      await using crashed = await afterCrash(store);
      let shown = '';
      await crashed.attachShell({ onOutput: (text) => (shown += text) }).catch(() => {});
      await crashed.processes();
      return shown.endsWith('half');
    });
    await (await afterCrash(store)).attachShell({ terminal: second.terminal });
    second.terminal.input('way\r');
    await second.shows(/^halfway$/m);
  });

  test('without live it gives its files, and its processes end with the next change', async () => {
    const store = memoryStore();
    const first = await create({ store, live: true });
    await say(first, 'x=1; echo kept > file; exec 5>gone; seq 99999 >&5; rm gone');
    await first.dispose();
    const second = await create({ store, limits: { fsBytes: 100_000 } });
    expect([await second.processes(), await output(second, 'cat file; seq 999 > more')]).toEqual([[], 'kept\n']);
    expect(await (await afterCrash(store)).processes()).toEqual([]);
  });

  test('a live snapshot fills an empty store, a restore is stored, and a mount comes along', async () => {
    const options = { mounts: { '/m': { fs, root: folder({ 'd/a': 'host\n' }) } } };
    const template = await create(options);
    await say(template, 'x=1; cd /m/d; echo own >> a');
    const store = memoryStore();
    const snapshot = await template.snapshot({ live: true, mounts: 'changes' });
    const sandbox = await create({ ...options, store, live: true, snapshot });
    expect(await say(await afterCrash(store, options), 'echo $x; cat a')).toBe('1\nhost\nown\n');
    const checkpoint = await sandbox.checkpoint();
    await say(sandbox, 'x=2; rm a');
    await sandbox.restore(checkpoint);
    expect(await say(await afterCrash(store, options), 'echo $x; cat a')).toBe('1\nhost\nown\n');
  });

  test('a store that fails, fails the call and then catches up', async () => {
    const store = memoryStore();
    const sandbox = await create({ store, live: true });
    await say(sandbox, 'x=1');
    store.broken = true;
    expect(await failureOf(say(sandbox, 'x=2'))).toMatchObject({ code: 'WRITE_FAILED' });
    expect(await say(await afterCrash(store), 'echo $x')).toBe('1\n');
    store.broken = false;
    await say(sandbox, 'y=3').catch(() => say(sandbox, ':'));
    expect(await say(await afterCrash(store), 'echo $x $y')).toBe('2 3\n');
  });

  test('processes that do not fit are refused, and stay in the store', async () => {
    const store = memoryStore();
    const first = await create({ store, live: true });
    await say(first, 'sleep 999 & sleep 999 &');
    await first.dispose();
    expect(await failureOf(create({ store, live: true, limits: { processes: 2 } }))).toMatchObject({ code: 'LIMIT' });
    expect(await (await create({ store, live: true })).processes()).toHaveLength(3);
  });
});

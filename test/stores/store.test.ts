import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { Runtime, Sandbox } from 'hermitsh';
import { describe, expect, test } from 'vitest';
import { fuzzSettings } from '../support/fuzz.ts';

function memoryStore(records: Uint8Array[] = []) {
  const store = {
    records,
    broken: false,
    load: () => store.records,
    append: (record) => store.set([...store.records, record]),
    replace: (record) => store.set([record]),
    async set(next) {
      await new Promise((resolve) => setTimeout(resolve, 1));
      if (store.broken) throw new Error('the disk is full');
      store.records = next;
    },
  };
  return store;
}

const sizeOf = (records) => records.reduce((total, record) => total + record.length, 0);

describe.each([true, false])('with workers: %s', (workers) => {
  const runtime = new Runtime({ workers });

  test('onChange names what was made, changed, moved and removed', async () => {
    await using sandbox = await Sandbox.create({ runtime, files: { '/app/a': '1', '/app/d/b': '2', '/app/c': '' } });
    const heard = new Set();
    const stop = sandbox.onChange((paths) => paths.map((path) => heard.add(path)));
    await sandbox.exec('cd /app; echo x >> a; mv d é; rm c; touch /tmp/new; touch gone; rm gone');
    expect([...heard].sort()).toEqual(['/app/a', '/app/c', '/app/d', '/app/é', '/tmp/new']);
    stop();
    await sandbox.exec('touch /tmp/unheard');
    expect(heard.has('/tmp/unheard')).toBe(false);
  });

  test('whenever a call has resolved, the store gives the same files', async () => {
    const name = fc.constantFrom('a', 'b', 'd', 'd/a', 'd/e', '/tmp/t');
    const step = fc
      .tuple(fc.nat(8), name, name)
      .map(([kind, a, b]) =>
        [
          `seq 70000 > ${a}`,
          `echo $RANDOM >> ${a}`,
          `mkdir -p ${a}`,
          `mv ${a} ${b}`,
          `rm -r ${a}`,
          `ln ${a} ${b}`,
          `ln -s ${a} ${b}`,
          `truncate -s 300000 ${a}`,
          `chmod 700 ${a}`,
        ].at(kind),
      );
    await fc.assert(
      fc.asyncProperty(fc.array(fc.array(step, { maxLength: 4 }), { minLength: 3, maxLength: 5 }), async (scripts) => {
        const store = memoryStore();
        await using sandbox = await Sandbox.create({ runtime, store, files: { '/usr/local/bin/x': 'x' } });
        for (const script of scripts) await sandbox.exec(script.join('\n'));
        await using again = await Sandbox.create({ runtime, store: memoryStore(store.records), files: { no: '' } });
        expect(Buffer.from(await again.snapshot()).equals(await sandbox.snapshot())).toBe(true);
      }),
      fuzzSettings(15),
    );
  });
});

test('a record follows what changed, and the store does not grow for ever', async () => {
  const store = memoryStore();
  await using sandbox = await Sandbox.create({ store, files: { big: new Uint8Array(1_000_000) } });
  await sandbox.exec('echo more >> big');
  expect(store.records.at(-1).length).toBeLessThan(500);
  for (let round = 0; round < 30; round++) await sandbox.fs.writeFile('churn', new Uint8Array(200_000));
  expect(sizeOf(store.records)).toBeLessThan(3_000_000);
});

test('a store that fails makes the call fail, and catches up with the next change', async () => {
  const store = memoryStore();
  await using sandbox = await Sandbox.create({ store });
  store.broken = true;
  await expect(sandbox.exec('echo one > a; echo out')).rejects.toMatchObject({
    code: 'WRITE_FAILED',
    message: 'cannot write to the store: the disk is full',
    result: { stdout: 'out\n', exitCode: 0 },
  });
  const both = await Promise.allSettled([sandbox.fs.writeFile('b', 'two'), sandbox.fs.writeFile('c', '3')]);
  expect(both.map(({ status }) => status)).toEqual(['rejected', 'rejected']);
  await expect((await sandbox.spawn('touch', ['d'])).wait()).rejects.toMatchObject({ code: 'WRITE_FAILED' });
  store.broken = false;
  await sandbox.exec('touch e');
  await using again = await Sandbox.create({ store: memoryStore(store.records) });
  expect((await again.exec('cat a b c d e')).stdout).toBe('one\ntwo3');
});

test('records of format 1 open, and others are refused by name', async () => {
  const records = JSON.parse(readFileSync('test/stores/format-1.json', 'utf8')).map((text) =>
    Buffer.from(text, 'base64'),
  );
  await using sandbox = await Sandbox.create({ store: memoryStore(records) });
  expect((await sandbox.exec('cat note /tmp/link; hello')).stdout).toBe('one\ntwo\none\ntwo\nhello\n');

  const open = (record) => Sandbox.create({ store: memoryStore([record]) });
  await expect(open(records[0].subarray(0, -1))).rejects.toThrow('record 1 of the store: it has been cut short');
  await expect(open(Buffer.from(records[0]).fill(9, 4, 5))).rejects.toThrow('it has format 9');
  await expect(open(Buffer.from('something else'))).rejects.toThrow('not a record');
  await expect(Sandbox.create({ store: memoryStore(), files: { a: () => '' } })).rejects.toThrow('no lazy files');
});

import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { Runtime, Sandbox } from 'hermitsh';
import { describe, expect, test, vi } from 'vitest';
import { fuzzSettings } from '../support/fuzz.ts';
import { memoryStore } from './memory-store.ts';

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
  const store = memoryStore(records);
  for (const round of ['as stored', 'after a change has rewritten it']) {
    await using sandbox = await Sandbox.create({ store });
    expect((await sandbox.exec('cat note /tmp/link; hello; touch new')).stdout, round).toBe(
      'one\ntwo\none\ntwo\nhello\n',
    );
  }

  const open = (record) => Sandbox.create({ store: memoryStore([record]) });
  await expect(open(records[0].subarray(0, -1))).rejects.toThrow('record 1 of the store: it has been cut short');
  await expect(open(Buffer.from(records[0]).fill(9, 4, 5))).rejects.toThrow('it has format 9');
  await expect(open(Buffer.from('something else'))).rejects.toThrow('not a record');
});

describe('damage is refused, with its cause', () => {
  const open = (records) => Sandbox.create({ store: memoryStore(records) });
  const written = async () => {
    const store = memoryStore();
    await using sandbox = await Sandbox.create({ store });
    for (const word of ['one', 'two', 'three']) await sandbox.exec(`echo ${word} >> f`);
    return store.records;
  };

  test('any flipped bit', async () => {
    const records = await written();
    const flip = async (which, place, bit) => {
      const damaged = records.map((record) => record.slice());
      damaged[which][place % damaged[which].length] ^= 1 << bit;
      await expect(open(damaged)).rejects.toThrow(
        new RegExp(`record ${which + 1} of the store: it (is damaged|has been cut|has format|is not a record)`),
      );
    };
    await fc.assert(fc.asyncProperty(fc.nat(3), fc.nat(10_000), fc.nat(7), flip), fuzzSettings(400));
  });

  test('a record that is missing, moved, repeated, cut short or foreign', async () => {
    const [a, b, c, d] = await written();
    for (const records of [
      [b, c, d],
      [a, b, d],
      [a, b, d, c],
    ])
      await expect(open(records)).rejects.toThrow('missing, or out of order');
    await expect(open([a, b, b, c])).rejects.toThrow('it is there twice');
    await expect(open([a, b, c, d.subarray(0, -3)])).rejects.toThrow('cut short');
    await expect(open([a, b, (await written())[2]])).rejects.toMatchObject({ code: 'CONFLICT' });
  });

  test('a second writer', async () => {
    const store = memoryStore();
    await using first = await Sandbox.create({ store });
    await using second = await Sandbox.create({ store });
    await first.exec('echo one > f');
    await expect(second.exec('touch g')).rejects.toMatchObject({ code: 'CONFLICT' });
    await using again = await open(store.records);
    expect((await again.exec('ls')).stdout).toBe('f\n');
  });

  test('a second writer in another process, which reaches the same records by another object', async () => {
    const store = memoryStore();
    await using first = await Sandbox.create({ store });
    await using second = await Sandbox.create({ store: { ...store } });
    await first.fs.writeFile('big', new Uint8Array(400_000));
    await second.exec('echo two > g');
    await expect(open(store.records)).rejects.toMatchObject({ code: 'CONFLICT' });
    await expect(first.fs.rm('big')).rejects.toMatchObject({ code: 'CONFLICT' });
  });
});

test('a lazy file is stored once it has been read, and until then stays lazy', async () => {
  const store = memoryStore();
  const read = [];
  const lazy = (name) => () => read.push(name) && `${name}\n`;
  const files = { a: lazy('a'), d: { b: lazy('b') }, c: lazy('c') };
  await using first = await Sandbox.create({ store, files });
  await first.exec('cat a; mv d e');
  await using again = await Sandbox.create({ store: memoryStore(store.records), files: { d: files.d } });
  expect((await again.exec('cat a e/b')).stdout).toBe('a\nb\n');
  expect(read).toEqual(['a', 'b']);
  await expect(again.exec('cat c')).rejects.toThrow('the option files has no function for it');
});

test('a removed file that was open is not counted after the store is opened again', async () => {
  let records = [];
  const used = new Set();
  for (let round = 0; round < 3; round++) {
    const store = memoryStore(records);
    await using sandbox = await Sandbox.create({ store });
    used.add((await sandbox.exec('df -k --output=used . | tail -1')).stdout);
    await sandbox.exec('seq 30000 > t; exec 3< t; rm t; sleep 100 > /dev/null 2>&1 &');
    ({ records } = store);
  }
  expect(used.size).toBe(1);
});

test('a loop at the prompt makes far fewer records than files', async () => {
  const store = memoryStore();
  await using sandbox = await Sandbox.create({ store });
  const shell = await sandbox.startShell();
  const append = vi.spyOn(store, 'append');
  const started = Date.now();
  shell.write('for n in {1..500}; do echo > f$n; done; exit\r');
  await shell.closed;
  expect(append.mock.calls.length).toBeLessThan(5 + (Date.now() - started) / 50);
});

test('a slow store does not make a stopped call end the worker', async () => {
  await using runtime = new Runtime({ slots: 1 });
  let release = (_) => {};
  const gate = new Promise((resolve) => (release = resolve));
  const slow = await runtime.create({ store: { load: () => [], replace() {}, append: () => gate } });
  const neighbour = await (await runtime.create()).session('s');
  const run = await slow.spawn('bash', ['-c', 'sleep .2; touch a; sleep 100'], { timeoutMs: 1000 });
  await new Promise((resolve) => setTimeout(resolve, 7000));
  release(0);
  await expect(run.wait()).rejects.toMatchObject({ code: 'TIMEOUT' });
  expect((await neighbour.exec('echo alive')).stdout).toBe('alive\n');
});

test('many files and large ones pass whole to a slot, a store and a snapshot', async () => {
  const files = Object.fromEntries(Array.from({ length: 6000 }, (_, at) => [`d${at % 7}/${at}`, `${at}`]));
  files.big = Uint8Array.from({ length: 20_000_000 }, (_, at) => at % 251);
  const store = memoryStore();
  await using sandbox = await Sandbox.create({ store, files });
  await sandbox.exec('cp -r d1 copy; cat big big > double');
  await using stored = await Sandbox.create({ store: memoryStore(store.records) });
  await using thawed = await Sandbox.create({ snapshot: await sandbox.snapshot() });
  const sum = async (one) =>
    (await one.exec('find . -type f -exec cksum {} + | cksum; find . | wc -l; wc -c < double')).stdout;
  expect(await sum(sandbox)).toMatch(/\n6868\n40000000\n$/);
  for (const copy of [stored, thawed]) expect(await sum(copy)).toBe(await sum(sandbox));
});

test('onChange gives a path that is too long for any call as the folder above it', async () => {
  await using sandbox = await Sandbox.create();
  const heard = [];
  sandbox.onChange((paths) => heard.push(...paths));
  await sandbox.exec('for n in {1..40}; do mkdir $name; cd $name; done', { env: { name: 'n'.repeat(200) } });
  expect(new Set(heard).size).toBe(20);
});

import fc from 'fast-check';
import { Runtime, type Sandbox } from 'hermitsh';
import { prepare, stub, test as withSandbox } from 'hermitsh/vitest';
import { Volume } from 'memfs';
import { afterAll, describe, expect, test } from 'vitest';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';

const runtime = new Runtime({ workers: false });
afterAll(() => runtime.dispose());

describe('hermitsh/vitest', () => {
  const earlier: Sandbox[] = [];

  withSandbox.for([1, 2])('gives test %i a fresh, deterministic sandbox', async (_, { sandbox }) => {
    expect((await sandbox.exec('ls; touch left; date')).stdout).toBe('Wed Jan  1 00:00:00 UTC 2025\n');
    for (const old of earlier) await expect(old.exec(':')).rejects.toMatchObject({ code: 'DISPOSED' });
    earlier.push(sandbox);
  });
});

describe('prepare', () => {
  let setUps = 0;
  const files = { 'serve.sh': 'while read -r line < in; do\n  n=$((n + 1))\n  notify $n $line\ndone\n' };
  const prepared = prepare({ files, coverage: true, commands: { notify: () => 0 } }, async (sandbox) => {
    setUps++;
    await sandbox.exec('mkfifo in; bash serve.sh &>/dev/null & echo first > in; sleep 1');
    await (await sandbox.session('s')).exec('word=kept');
  }).extend({
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern.
    notify: ({}, use) => use(stub()),
    sandboxOptions: ({ notify }, use) => use({ commands: { notify } }),
  });

  prepared.for(['a', 'b'])(
    'gives test %s the same processes, and a stub of its own',
    async (word, { sandbox, notify }) => {
      await sandbox.exec(`echo ${word} > in; sleep 1`);
      expect(notify.calls.map(({ args }) => args)).toEqual([['2', word]]);
      expect((await (await sandbox.session('s')).exec('echo $word')).stdout).toBe('kept\n');
      expect(Object.values(await sandbox.coverage()).map(({ s }) => s)).toEqual([{ 0: 1, 1: 1, 2: 1 }]);
      expect(setUps).toBe(1);
    },
  );
});

describe('fork', () => {
  test.each([true, false])(
    'copies the files and options, and then nothing is shared (workers: %s)',
    async (workers) => {
      await using own = new Runtime({ workers });
      const files = { a: 'a\n', gone: '', big: 'x'.repeat(600_000), lazy: async () => 'lazy\n' };
      const parent = await own.create({ files, env: { NAME: 'kept' }, cwd: '/app', limits: { files: 9 } });
      await parent.exec('ln a linked; sleep 100 &>/dev/null &');
      const before = await parent.snapshot();
      const child = await parent.fork();
      const change = 'echo child >>a; rm gone; printf y | dd of=big bs=1 seek=300000 conv=notrunc status=none';
      const seen = await child.exec(
        `${change}; echo $NAME $PWD; cat linked lazy; pgrep sleep; touch {1..9} 2>&1 | grep -c ^touch`,
      );
      expect(seen.stdout).toBe('kept /app\na\nchild\nlazy\n5\n');
      expect(Buffer.compare(await parent.snapshot(), before)).toBe(0);
      await parent.exec('echo parent >a');
      await parent.dispose();
      expect((await child.exec('cat a; tr -d x <big')).stdout).toBe('a\nchild\ny');
    },
  );

  test('a random family of sandboxes matches a model', { timeout: FUZZ_TIMEOUT }, async () => {
    const step = fc.tuple(fc.nat(), fc.constantFrom('fork', 'append', 'remove'), fc.constantFrom('/a', '/b', '/c'));
    const property = fc.asyncProperty(fc.array(step, { maxLength: 60, size: 'max' }), async (steps) => {
      const family = [{ sandbox: await runtime.create(), model: {} as Record<string, string> }];
      for (const [index, [which, action, path]] of steps.entries()) {
        // Mostly the youngest, so that the chain of layers gets long.
        const { sandbox, model } = family[which % 2 ? family.length - 1 : (which >> 1) % family.length];
        if (action === 'fork') family.push({ sandbox: await sandbox.fork(), model: { ...model } });
        else if (action === 'remove') await sandbox.fs.rm(path, { force: delete model[path] });
        else {
          model[path] = `${model[path] ?? ''}${index} `;
          await sandbox.fs.appendFile(path, `${index} `);
        }
      }
      for (const { sandbox, model } of family) {
        expect(await sandbox.fs.toJSON()).toEqual(model);
        await sandbox.dispose();
      }
    });
    await fc.assert(property, fuzzSettings(40));
  });
});

describe("memfs's JSON form", () => {
  const name = fc.constantFrom('a', 'b', 'a b', 'é', '.hidden', 'new\nline', '日本');
  const content = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constant('\ufeffmark\r\n'), fc.constant(null));

  test('files goes in and toJSON comes out as with memfs', { timeout: FUZZ_TIMEOUT }, async () => {
    const start = fc.constantFrom('', './', '/app/', '/app//', '../app/', '/other/');
    const path = fc
      .tuple(start, fc.array(name, { maxLength: 2 }), name)
      .map(([base, folders, last]) => `${base}${[...folders, last].join('/')}`);
    const entry = fc.tuple(
      path,
      fc.oneof(
        content,
        fc.string({ unit: 'binary' }).map((text) => Buffer.from(text)),
      ),
    );
    const property = fc.asyncProperty(fc.array(entry), async (entries) => {
      // A file and a folder never share a name: memfs ignores that, and we refuse it.
      const given = entries.map(([at, value]) => [value === null ? at : `${at}.txt`, value]);
      const files = { '/app': null, '/other': null, ...Object.fromEntries(given) };
      const theirs = Volume.fromJSON(files, '/app');
      await using sandbox = await runtime.create({ files, cwd: '/app' });
      for (const at of [undefined, '/app', '/other']) expect(await sandbox.fs.toJSON(at)).toEqual(theirs.toJSON(at));
    });
    await fc.assert(property, fuzzSettings(100));
  });

  test('so do nested folders, single files and links; a missing path is an error', async () => {
    const files = { '/app': { src: { 'a.js': 'a', empty: {} }, nothing: null } };
    const theirs = Volume.fromNestedJSON(files);
    await using sandbox = await runtime.create({ files });
    theirs.symlinkSync('src', '/app/link');
    await sandbox.fs.symlink('src', '/app/link');
    for (const at of ['/app', '/app/src/a.js', '/app/link', '/app/nothing'])
      expect(await sandbox.fs.toJSON(at)).toEqual(theirs.toJSON(at));
    await expect(sandbox.fs.toJSON('/missing')).rejects.toMatchObject({ code: 'ENOENT' });
  });
});

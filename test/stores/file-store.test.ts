import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { Sandbox } from 'hermitsh';
import { fileStore } from 'hermitsh/stores';
import { expect, test } from 'vitest';
import { folder } from '../mounts/support.ts';
import { fuzzSettings } from '../support/fuzz.ts';

const open = (path) => Sandbox.create({ store: fileStore(path) });

async function noteIn(path) {
  await using sandbox = await open(path);
  return (await sandbox.exec('cat note')).stdout;
}

/** A store with three appends, and its size after each. */
async function written() {
  const path = join(folder(), 'new/state');
  await using sandbox = await open(path);
  const sizes = [fs.statSync(path).size];
  for (const word of ['one', 'two', 'three']) {
    await sandbox.exec(`echo ${word} >> note`);
    sizes.push(fs.statSync(path).size);
  }
  return { path, sizes };
}

test('it keeps the files privately, and does not grow for ever', async () => {
  const { path } = await written();
  expect(fs.statSync(path).mode & 0o777).toBe(0o600);
  {
    await using sandbox = await open(path);
    for (let round = 0; round < 20; round++) await sandbox.fs.writeFile('churn', new Uint8Array(200_000));
  }
  expect(fs.statSync(path).size).toBeLessThan(1_200_000);
  expect(await noteIn(path)).toBe('one\ntwo\nthree\n');
});

test('an append that a crash has cut short is passed over, and the store goes on from there', async () => {
  const { path, sizes } = await written();
  const whole = fs.readFileSync(path);
  const check = async (size) => {
    fs.writeFileSync(path, whole.subarray(0, size));
    {
      await using sandbox = await open(path);
      await sandbox.exec('echo later >> note');
    }
    const words = ['one', 'two', 'three'].filter((_, at) => sizes[at + 1] <= size);
    expect(await noteIn(path)).toBe([...words, 'later\n'].join('\n'));
  };
  await fc.assert(fc.asyncProperty(fc.integer({ min: sizes[0], max: sizes[3] }), check), fuzzSettings(15));
});

test('any flipped bit, and any other file, is refused and left as it is', async () => {
  const { path } = await written();
  const whole = fs.readFileSync(path);
  const check = async (bytes) => {
    fs.writeFileSync(path, bytes);
    await expect(open(path)).rejects.toMatchObject({
      code: 'INVALID_ARGUMENT',
      message: expect.stringContaining('store'),
    });
    expect(fs.readFileSync(path).equals(bytes)).toBe(true);
  };
  const flipped = fc
    .tuple(fc.nat(whole.length - 1), fc.nat(7))
    .map(([at, bit]) => Buffer.from(whole).fill(whole[at] ^ (1 << bit), at, at + 1));
  await fc.assert(fc.asyncProperty(flipped, check), fuzzSettings(150));
  await check(Buffer.from('my notes\n'));
  await check(whole.subarray(0, 40));
  await expect(open(folder())).rejects.toThrow('it is not a file');
});

test('a second writer is refused, by any path, until the first is disposed or killed', async () => {
  const { path } = await written();
  fs.symlinkSync(path, `${path}-link`);
  {
    await using _first = await open(path);
    await expect(open(`${path}-link`)).rejects.toMatchObject({ code: 'CONFLICT' });
  }
  const program = `import { Sandbox } from 'hermitsh'; import { fileStore } from 'hermitsh/stores';
    const sandbox = await Sandbox.create({ store: fileStore(process.argv[1]) });
    await sandbox.exec('echo child > note'); console.log(); await sandbox.exec('sleep 100');`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', program, path]);
  await once(child.stdout, 'data');
  await expect(open(path)).rejects.toMatchObject({ code: 'CONFLICT' });
  child.kill('SIGKILL');
  await once(child, 'exit');
  expect(await noteIn(path)).toBe('child\n');
});

test('a writer that the lock cannot reach is noticed before anything is written over', async () => {
  const { path } = await written();
  await using sandbox = await open(path);
  fs.appendFileSync(path, 'theirs');
  await expect(sandbox.exec('touch f')).rejects.toMatchObject({ code: 'CONFLICT' });
  expect(fs.readFileSync(path, 'latin1').endsWith('theirs')).toBe(true);
});

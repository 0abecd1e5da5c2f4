import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startEngine } from '../support/engines.ts';
import { folder, mounted, native, output } from './support.ts';

/** This machine's disk, made to take several spellings for a name as those of macOS and Windows do. */
function folding(stored = (name) => name) {
  const fold = (name) => name.normalize('NFD').toLowerCase();
  const members = (path) => (fs.lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ? fs.readdirSync(path) : []);
  const real = (path) =>
    path
      .split('/')
      .reduce((at, name) => join(at, members(at).find((other) => fold(other) === fold(name)) ?? stored(name)), '/');
  const calls = Object.entries(fs.promises).filter(([, call]) => typeof call === 'function');
  return {
    ...Object.fromEntries(calls.map(([name, call]) => [name, (path, ...rest) => call(real(path), ...rest)])),
    symlink: (target, path) => fs.promises.symlink(target, real(path)),
    rename: (from, to) =>
      fs.promises.rename(
        real(from),
        real(from) === real(to) ? join(dirname(real(to)), stored(basename(to))) : real(to),
      ),
  };
}

const NFC = 'café'.normalize('NFC');
const NFD = NFC.normalize('NFD');

describe.each([true, false])('on a disk that ignores case and the form of accents, with writable: %s', (writable) => {
  test.each([
    ['touch readme.md', 'README.md:precious'],
    ['ls; echo -n more >> readme.md', 'README.md:preciousmore'],
    ['mv README.md readme.md', 'readme.md:precious'],
    ['cp README.md readme.md && rm README.md', 'README.md:precious'],
    ['echo -n new > x; mv -n x readme.MD; rm -f x', 'README.md:precious'],
    ['mv README.md x; mv x ReadMe.md; cat readme.md README.md > /dev/null', 'ReadMe.md:precious'],
    ['rm readme.md; echo -n new > Readme.md', 'Readme.md:new'],
    [`rm README.md; mkdir ${NFC}; echo -n in > ${NFC}/f`, `${NFC}/f:in`],
  ])('%s', async (script, expected) => {
    const root = folder({ 'README.md': 'precious' });
    await using sandbox = await mounted({ fs: folding(), root }, writable);
    await sandbox.exec(script);
    await sandbox.apply();
    expect(native(root, 'grep -r .')).toBe(`${expected}\n`);
    expect(await output(sandbox, 'grep -r .')).toBe(`${expected}\n`);
  });

  test('another form of a name leads to the same file, also where the disk changes the form', async () => {
    const root = folder({ [`${NFD}.txt`]: 'old\n', 'Docs/a': 'a\n', '.env': 'secret' });
    await using sandbox = await mounted(
      { fs: folding((name) => name.normalize('NFD')), root, exclude: ['.env'] },
      writable,
    );
    const script = `touch ${NFC}.txt; mkdir ${NFC}; echo in > ${NFC}/f; mv Docs docs; cat ${NFC}.txt ${NFC}/f docs/A; cat .ENV 2> /dev/null`;
    expect(await output(sandbox, script)).toBe('old\nin\na\n');
    await sandbox.apply();
    expect(native(root, 'ls; cat */*')).toBe(`${NFD}\n${NFD}.txt\ndocs\nin\na\n`);
  });
});

test('apply refuses two new names that the disk takes for one', async () => {
  const root = folder();
  await using sandbox = await mounted({ fs: folding(), root });
  await sandbox.exec('echo one > makefile; echo two > Makefile');
  await expect(sandbox.apply()).rejects.toMatchObject({
    code: 'CONFLICT',
    message: expect.stringContaining('for one name'),
  });
  expect(fs.readdirSync(root)).toEqual([]);
  await using exact = await mounted(root, false, { snapshot: await sandbox.snapshot({ mounts: 'changes' }) });
  await exact.apply();
  expect(fs.readdirSync(root)).toEqual(['Makefile', 'makefile']);
});

test.each(['chromium', 'firefox'])(
  '%s: a directory handle and browserStore',
  async (name) => {
    const browser = await startEngine(name, new URL('in-browser.ts', import.meta.url));
    try {
      const scripts = [
        'cat a; mkdir -p d/e; echo two >> a; echo "echo ran" > d/e/run; chmod +x d/e/run; touch gone',
        'mv d é; é/e/run; sed -i s/two/2/ a; rm gone',
        'seq 200000 > big; { rm big; tr 1 A > big; } < big; cksum < big; rm big',
        'exec 3> open; mv open OPEN; echo still >&3; touch A; cat a',
      ];
      const outputs = scripts.map(
        (
          (root) => (script) =>
            native(root, script)
        )(folder({ a: 'one\n' })),
      );
      const files = { a: 'one\n2\n', A: '', OPEN: 'still\n', é: { e: { run: 'echo ran\n' } } };
      for (const writable of [true, false])
        expect(await browser.call('runOnHandle', scripts, writable, false)).toEqual({ outputs, files });
      const folded = await browser.call('runOnHandle', ['touch A; cp a A; mv a A; ln -s A link'], true, true);
      expect(folded).toEqual({
        outputs: [expect.stringMatching(/same file\n.*not supported\n$/)],
        files: { A: 'one\n' },
      });
      const git =
        'git init -q; git add .; git -c user.name=A -c user.email=a@example.test commit -qm one; git gc -q; git fsck; git ls-files';
      expect((await browser.call('runOnHandle', [git], true, false)).outputs).toEqual(['a\n']);
      expect(await browser.call('useStore')).toEqual({
        second: 'CONFLICT',
        kept: 'kept\n',
        names: ['notes'],
        erased: [],
      });
    } finally {
      await browser.close();
    }
  },
  400_000,
);

import * as nodeFs from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { Sandbox } from 'hermitsh';
import { expect, test } from 'vitest';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { failureOf, inBothModes } from '../support/runtimes.ts';

const path = fc.array(fc.constantFrom('a', 'b', 'é'), { minLength: 1, maxLength: 3 }).map((names) => names.join('/'));
const step = (name: string, ...args: fc.Arbitrary<unknown>[]) => fc.tuple(fc.constant(name), fc.tuple(...args));
const steps = fc.oneof(
  step('writeFile', path, fc.string()),
  step('appendFile', path, fc.string()),
  step('readFile', path, fc.constant('utf8')),
  step('mkdir', path),
  step('mkdir', path, fc.constant({ recursive: true })),
  step('readdir', path),
  step('rmdir', path),
  step('unlink', path),
  step('rm', path, fc.constant({ recursive: true })),
  step('truncate', path, fc.nat(20)),
  step('rename', path, path),
  step('link', path, path),
  step('symlink', path, path),
  step('readlink', path),
  step('lstat', path),
);

test('sandbox.fs answers as node:fs does', { timeout: FUZZ_TIMEOUT }, async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(steps, { minLength: 10, maxLength: 40 }), async (sequence) => {
      const root = await nodeFs.mkdtemp(join(tmpdir(), 'files-'));
      await using sandbox = await Sandbox.create();
      const summary = (name: string, value) =>
        name === 'lstat'
          ? [value.isDirectory() || value.nlink, value.isFile() && value.size, value.isSymbolicLink()]
          : name === 'mkdir'
            ? value === undefined
            : value;
      const attempt = (fs, name: string, args: unknown[]) =>
        fs[name](...args).then(
          (value) => summary(name, value),
          ({ code }) => code,
        );
      try {
        for (const [name, args] of sequence) {
          const isPath = (at: number) =>
            name === 'symlink' ? at === 1 : at === 0 || name === 'rename' || name === 'link';
          const expected = await attempt(
            nodeFs,
            name,
            args.map((arg, at) => (isPath(at) ? join(root, arg as string) : arg)),
          );
          expect(await attempt(sandbox.fs, name, args), `${name} ${args}`).toEqual(expected);
        }
      } finally {
        await nodeFs.rm(root, { recursive: true });
      }
    }),
    fuzzSettings(150),
  );
});

inBothModes((create) => {
  test('it shares bytes, odd names, modes and times with programs', async () => {
    const sandbox = await create();
    const { fs } = sandbox;
    const name = Uint8Array.of(0x78, 0xff);
    await fs.writeFile(name, Uint8Array.of(0, 0xfe));
    await fs.chmod(name, '640');
    await fs.utimes(name, 1, new Date(86_400_500));
    expect((await sandbox.exec("stat -c '%a %.1Y %U' $'x\\xff'")).stdout).toBe('640 86400.5 user\n');
    expect((await fs.stat(name)).mtime).toEqual(new Date(86_400_500));
    expect(await fs.readdir('.', 'buffer')).toEqual([name]);
    expect(await fs.readFile(name, 'hex')).toBe('00fe');
  });

  test('errors carry a code and the path, and permissions hold', async () => {
    const { fs } = await create();
    expect(await failureOf(fs.readFile('/nope'))).toMatchObject({
      code: 'ENOENT',
      path: '/nope',
      message: "ENOENT: no such file or directory, open '/nope'",
    });
    expect((await failureOf(fs.writeFile('/etc/passwd', ''))).code).toBe('EACCES');
    expect((await failureOf(fs.rename('/usr', '/moved'))).code).toBe('EPERM');
  });

  test('a write that cannot fit leaves the old contents', async () => {
    const { fs } = await create({ files: { f: 'precious' }, limits: { fsBytes: 1000 } });
    expect((await failureOf(fs.writeFile('f', new Uint8Array(2000)))).code).toBe('ENOSPC');
    expect(await fs.readFile('f', 'utf8')).toBe('precious');
  });

  test('the caller may reuse its buffers', async () => {
    const bytes = Buffer.from('first');
    const { fs } = await create({ files: { a: bytes } });
    const writing = fs.writeFile('b', bytes);
    bytes.fill(0);
    await writing;
    (await fs.readFile('a')).fill(0);
    expect(await fs.toJSON('.')).toEqual({ '/home/user/a': 'first', '/home/user/b': 'first' });
  });

  test('JSON.stringify of a sandbox leaves no rejection unhandled', async () => {
    const sandbox = await create();
    // Vitest fails the run if it does.
    expect(JSON.parse(JSON.stringify(sandbox))).toMatchObject({ fs: {} });
    await sandbox.exec('true');
  });

  test('a lazy file is loaded once, when it is first read', async () => {
    let loads = 0;
    const sandbox = await create({
      files: { lazy: async () => `load ${++loads}`, broken: () => Promise.reject(new Error('no')) },
    });
    await sandbox.exec('echo *');
    expect(loads).toBe(0);
    expect((await sandbox.exec('cat lazy & cat lazy; wait')).stdout).toBe('load 1load 1');
    expect((await sandbox.exec('cat broken')).stderr).toContain('Input/output error');
  });

  test('cp, recursive readdir and realpath', async () => {
    const { fs } = await create({ files: { 'src/deep/f': 'x', 'src/empty': null } });
    await fs.symlink('deep/f', 'src/link');
    await fs.cp('src', 'out/copy', { recursive: true });
    expect((await fs.readdir('out/copy', { recursive: true })).sort()).toEqual(['deep', 'deep/f', 'empty', 'link']);
    expect(await fs.realpath('out/copy/link')).toBe('/home/user/out/copy/deep/f');
  });
});

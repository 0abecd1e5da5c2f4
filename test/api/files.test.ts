import * as nodeFs from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { Sandbox } from 'hermitsh';
import { expect, onTestFinished, test } from 'vitest';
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
  step('rm', path, fc.constant({ recursive: true, force: true })),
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

  test('rm with force hides only that there is nothing, and keeps the members of a folder that cannot go', async () => {
    const { fs } = await create({ files: { 'shut/f': '', 'fixed/folder/f': '', file: '' } });
    await Promise.all([fs.chmod('shut', 0), fs.chmod('fixed', 0o555), fs.symlink('loop', 'loop')]);
    const remove = (path) => fs.rm(path, { force: true, recursive: true }).catch(({ code }) => code);
    const paths = ['absent/f', 'shut/f', 'file/f', 'loop/f', 'x'.repeat(300), 'fixed/folder', 'fixed/folder/.'];
    expect(await Promise.all(paths.map(remove))).toEqual([
      undefined,
      'EACCES',
      'ENOTDIR',
      'ELOOP',
      'ENAMETOOLONG',
      'EACCES',
      'EINVAL',
    ]);
    expect(await fs.readdir('fixed/folder')).toEqual(['f']);
  });

  test.each([{}, { force: false }])('cp over an earlier copy leaves what node:fs leaves, with %j', async (more) => {
    const root = await nodeFs.mkdtemp(join(tmpdir(), 'files-'));
    onTestFinished(() => nodeFs.rm(root, { recursive: true }));
    const work = async (fs, top: string) => {
      const at = (path: string) => `${top}/${path}`;
      const copy = (options) => fs.cp(at('from'), at('to'), { recursive: true, verbatimSymlinks: true, ...options });
      await fs.mkdir(at('from/private'), { recursive: true, mode: 0o700 });
      for (const name of ['from/private/fixed', 'from/file', 'outside']) await fs.writeFile(at(name), name);
      await fs.chmod(at('from/private/fixed'), 0o444);
      await fs.symlink('/nowhere', at('from/link'));
      await copy({});
      await fs.rm(at('to/file'));
      await fs.symlink('../outside', at('to/file'));
      await fs.rm(at('from/link'));
      await fs.symlink('/dev/null', at('from/link'));
      await copy(more);
      await failureOf(copy({ force: false, errorOnExist: true }));
      await failureOf(fs.cp(at('outside'), at('outside')));
      await failureOf(fs.cp(at('from/link'), at('outside')));
      const describe = async (name: string) => {
        const stats = await fs.lstat(at(name));
        return [name, stats.mode, stats.isFile() && (await fs.readFile(at(name), 'utf8'))];
      };
      return Promise.all((await fs.readdir(top, { recursive: true })).sort().map(describe));
    };
    expect(await work((await create()).fs, '/home/user')).toEqual(await work(nodeFs, root));
  });

  test('encoded text is written as Buffer reads it, or refused before the file is touched', async () => {
    const { fs } = await create();
    for (const bytes of fc
      .sample(fc.uint8Array({ maxLength: 20 }), { seed: 1, numRuns: 30 })
      .map((one) => Buffer.from(one))) {
      const wrapped = bytes.toString('base64').replace(/.{4}/g, '$&\r\n');
      for (const [encoding, text] of [
        ['base64', wrapped],
        ['base64', bytes.toString('base64url')],
        ['hex', bytes.toString('hex').toUpperCase()],
        ['latin1', bytes.toString('latin1')],
      ]) {
        await fs.writeFile('f', text, encoding);
        expect([...(await fs.readFile('f'))]).toEqual([...bytes]);
      }
    }
    await fs.writeFile('f', 'kept');
    for (const bad of [
      'hex:zz',
      'hex:abc',
      'hex:0x10',
      'hex:1 23',
      'hex:+1',
      'base64:a',
      'base64:ab!c',
      'base64:YQ==YQ==',
      'latin1:€',
    ]) {
      const [encoding, text] = bad.split(':');
      expect((await failureOf(fs.writeFile('f', text, encoding))).message).toContain(`is not ${encoding}`);
    }
    expect(await fs.readFile('f', 'utf8')).toBe('kept');
  });

  test('toJSON loses no byte', async () => {
    const files = {
      '/text': '\ufeffé\ufffd\0',
      '/cut': Uint8Array.of(0xc3),
      '/image': Uint8Array.of(0x89, 0x50, 0xff),
    };
    const { fs } = await create({ files });
    expect(await fs.toJSON()).toEqual(files);
    await fs.writeFile(Uint8Array.of(0xff), '');
    expect((await failureOf(fs.toJSON())).message).toContain('not UTF-8');
  });

  test('what would be ignored is refused', async () => {
    const { fs } = await create({ files: { a: '' } });
    for (const [name, call] of Object.entries({
      filter: () => fs.cp('a', 'b', { filter: () => false }),
      preserveTimestamps: () => fs.cp('a', 'b', { preserveTimestamps: true }),
      bigint: () => fs.stat('a', { bigint: true }),
      recursive: () => fs.rmdir('.', { recursive: true }),
      recurse: () => fs.mkdir('d', { recurse: true }),
      encoding: () => fs.readdir('.', 'hex'),
      flags: () => fs.writeFile('a', '', { flags: 'wx' }),
      signal: () => fs.readFile('a', { signal: AbortSignal.abort() }),
      unawaited: () => create({ files: { unawaited: Promise.resolve('text') } }),
      blob: () => create({ files: { blob: new Blob(['text']) } }),
      files: () => create({ files: new Map([['a', '']]) }),
    }))
      expect(await failureOf(call())).toMatchObject({
        code: 'INVALID_ARGUMENT',
        message: expect.stringContaining(name),
      });
  });

  test('cp, recursive readdir and realpath', async () => {
    const { fs } = await create({ files: { 'src/deep/f': 'x', 'src/empty': null } });
    await fs.symlink('deep/f', 'src/link');
    for (const _ of ['first', 'again']) await fs.cp('src', 'out/copy', { recursive: true });
    expect((await fs.readdir('out/copy', { recursive: true })).sort()).toEqual(['deep', 'deep/f', 'empty', 'link']);
    expect(await fs.realpath('out/copy/link')).toBe('/home/user/out/copy/deep/f');
  });
});

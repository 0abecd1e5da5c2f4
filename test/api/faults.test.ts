import fc from 'fast-check';
import { Sandbox, symlink } from 'hermitsh';
import { expect, test } from 'vitest';
import { globSource } from '../../src/base/glob.ts';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { onLinux } from '../support/oracle.ts';
import { inBothModes } from '../support/runtimes.ts';

inBothModes((create) => {
  test('a full disk refuses what takes space, until that is ended', async () => {
    await using sandbox = await create({ files: { '/data/old': 'old\n' } });
    const end = await sandbox.fail({ path: '/data', error: 'ENOSPC' });
    await sandbox.fs.writeFile('/data/hosts', 'spared');
    const { stdout, stderr } = await sandbox.exec(
      'cd /data; cat old; echo x >> old; touch new; mkdir d; cp old /tmp; rm old; ls',
    );
    expect(stdout).toBe('old\nhosts\n');
    expect(stderr.match(/No space left on device$/gm)).toHaveLength(3);
    await end();
    await end();
    expect((await sandbox.exec('echo x > /data/new')).exitCode).toBe(0);
    await sandbox.dispose();
    await end();
  });

  test('after and times count across calls, and a fork counts for itself', async () => {
    await using sandbox = await create();
    await sandbox.fail({ path: '*.log', call: 'write', error: 'EIO', after: 2, times: 2 });
    const write = 'for i in 1 2 3; do echo $i >> a.log; echo -n $?; echo >> a.txt; done';
    expect((await sandbox.exec(write)).stdout).toBe('001');
    await using copy = await sandbox.fork();
    for (const each of [sandbox, copy]) expect((await each.exec(write)).stdout).toBe('100');
  });
});

test.each([
  ['open', 'cat d/f'],
  ['create', 'touch d/new'],
  ['read', 'cd d; cat f'],
  ['write', 'cp /etc/passwd d/f'],
  ['truncate', 'truncate -s 9 d/f'],
  ['fsync', 'sync d/f'],
  ['stat', 'stat d/f'],
  ['readdir', 'ls d'],
  ['readlink', 'readlink -v d/l'],
  ['mkdir', 'mkdir d/new'],
  ['mknod', 'mkfifo d/new'],
  ['symlink', 'ln -s f d/new'],
  ['link', 'ln d/f d/new'],
  ['rename', 'touch x; mv x d/new'],
  ['unlink', 'rm link/f'],
  ['rmdir', 'rmdir d/e'],
  ['chmod', 'chmod 600 d/f'],
  ['chown', 'sudo chown root d/f'],
  ['utimes', 'touch d/f'],
  ['chdir', 'cd d'],
  ['exec', 'chmod +x d/f; d/f'],
])('%s fails in: %s', async (call, script) => {
  await using sandbox = await Sandbox.create({
    files: { d: { f: ':', e: null, l: symlink('f') }, link: symlink('d') },
  });
  await using sound = await sandbox.fork();
  expect((await sound.exec(script)).exitCode).toBe(0);
  await sandbox.fail({ path: 'link', call, error: 'EIO' });
  const { exitCode, stderr } = await sandbox.exec(script);
  expect(stderr).toContain('Input/output error');
  expect(exitCode).not.toBe(0);
});

test('a checkpoint keeps the rules as they were, and a snapshot has none', async () => {
  await using sandbox = await Sandbox.create();
  await sandbox.exec('sleep 100 &>/dev/null &');
  await sandbox.fail({ path: 'f', error: 'ENOSPC', times: 1 });
  const [checkpoint, snapshot] = [await sandbox.checkpoint(), await sandbox.snapshot({ live: true })];
  const twice = ': > f; echo -n $?; : > f; echo -n $?';
  expect((await sandbox.exec(twice)).stdout).toBe('10');
  await sandbox.restore(checkpoint);
  expect((await sandbox.exec(twice)).stdout).toBe('10');
  await using copy = await Sandbox.create({ snapshot });
  expect((await copy.exec(twice)).stdout).toBe('00');
});

test('a call with two paths counts once', async () => {
  await using sandbox = await Sandbox.create({ files: { '/tmp/a': '' } });
  await sandbox.fail({ path: '**/[a-c]', call: ['rename'], error: 'EACCES', after: 1 });
  expect((await sandbox.exec('cd /tmp; mv a b; mv b c; ls')).stdout).toBe('b\n');
});

test('globs match what those of bash do', { timeout: FUZZ_TIMEOUT }, async () => {
  const paths = ['a', 'b', '.a', 'ab'].flatMap((top) => [`${top}.x`, `${top}/a.x`, `${top}/b/é.x`, `${top}/b/a/-.x`]);
  const name = fc.constantFrom('*', '?', 'a*', '[ab]', '[!a]', '[a-b]?', '{a,b}', '{a,.a}*', '\\a', '**', 'b', '[-é]');
  const glob = fc.tuple(
    fc.array(name, { maxLength: 3 }),
    name.filter((last) => last !== '**'),
  );
  const globs = fc.sample(glob, fuzzSettings(200)).map(([folders, last]) => `${[...folders, last].join('/')}.x`);
  const lines = globs.map((each) => `echo $(for f in ${each}; do [ -f "$f" ] && echo "$f"; done | sort -u)`);
  const files = Object.fromEntries(paths.map((path) => [path, '']));
  const { stdout } = await onLinux({ script: `shopt -s globstar dotglob\n${lines.join('\n')}`, files });
  const ours = globs.map((each) =>
    paths.filter((path) => RegExp(`^${globSource(`/${each}`, '')}$`, 'su').test(`/${path}`)),
  );
  const theirs = Buffer.from(stdout, 'latin1').toString().split('\n').slice(0, -1);
  expect(ours.map((found) => found.sort().join(' '))).toEqual(theirs);
});

test.each([
  [{ path: '/a', error: 'ENOSPACE' }, 'no error ENOSPACE'],
  [{ path: '/a' }, 'option error'],
  [{ error: 'EIO' }, 'option path'],
  [{ path: '/a', error: 'EIO', call: 'wrte' }, 'no call wrte'],
  [{ path: '/a', error: 'EIO', call: [] }, 'option call'],
  [{ path: '/a', error: 'EIO', after: -1 }, 'option after'],
  [{ path: '/a', error: 'EIO', times: 0 }, 'option times'],
  [{ path: '/a', error: 'EIO', once: true }, 'no option once'],
  [{ path: '/a/[b', error: 'EIO' }, '/a/[b of fail is not a valid glob'],
  [{ path: '/{a,b', error: 'EIO' }, 'a { is not closed'],
  [{ path: '/[z-a]', error: 'EIO' }, 'runs backwards'],
])('%o is refused', async (options, message) => {
  await using sandbox = await Sandbox.create();
  await expect(sandbox.fail(options)).rejects.toMatchObject({
    code: 'INVALID_ARGUMENT',
    message: expect.stringContaining(message),
  });
});

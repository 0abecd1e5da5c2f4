import { createHash } from 'node:crypto';
import { file, Sandbox, symlink } from 'hermitsh';
import { expect, test } from 'vitest';
import { inBothModes } from '../support/runtimes.ts';

inBothModes((create) => {
  test('file and symlink give modes, times, owners and links', async () => {
    await using sandbox = await create({
      files: {
        bin: file({ run: file('#!/bin/sh\necho ran', { mode: 0o755 }) }, { mode: '750', mtime: '2020-02-03T04:05Z' }),
        lazy: file(async () => 'late', { mode: '600', mtime: new Date(86_400_000) }),
        '/etc/secret': file('', { owner: 'root', mode: 0o600 }),
        '/opt': file(null, { owner: 'user' }),
        run: symlink('bin/run'),
      },
    });
    const { stdout } = await sandbox.exec(
      './run; stat -c "%a %.10y" bin lazy; stat -c %U:%G /etc/secret /opt; cat lazy /etc/secret 2>&1',
    );
    expect(stdout).toBe(
      'ran\n750 2020-02-03\n600 1970-01-02\nroot:root\nuser:user\nlatecat: /etc/secret: Permission denied\n',
    );
    await using copy = await Sandbox.create({ snapshot: await sandbox.snapshot() });
    expect((await copy.exec('stat -c %U /opt; ./run')).stdout).toBe('user\nran\n');
  });

  test('tree shows text, bytes, modes, owners, links and special files', async () => {
    await using sandbox = await create({
      files: { 'app/src/a.txt': 'é\n', 'app/empty': null, app: { bin: '\0\u0001' } },
    });
    await sandbox.exec(
      'cd app; ln -s src/a.txt link; mkfifo fifo; echo x >run; chmod 4755 run; chmod 700 src; sudo touch theirs __proto__',
    );
    const tree = await sandbox.fs.tree('app');
    expect(Object.entries(tree)).toEqual([
      ['__proto__', { text: '', owner: 'root' }],
      ['bin', { size: 2, sha256: createHash('sha256').update('\0\u0001').digest('hex') }],
      ['empty/', {}],
      ['fifo', { type: 'fifo' }],
      ['link', { link: 'src/a.txt' }],
      ['run', { text: 'x\n', mode: '4755' }],
      ['src/', { mode: '700' }],
      ['src/a.txt', 'é\n'],
      ['theirs', { text: '', owner: 'root' }],
    ]);
    expect(await sandbox.fs.tree('app/src/a.txt')).toEqual({ 'a.txt': 'é\n' });
    expect(Object.keys(await sandbox.fs.tree('/'))).toEqual(Object.keys(tree).map((key) => `home/user/app/${key}`));
    await expect(sandbox.fs.tree('missing')).rejects.toMatchObject({ code: 'ENOENT' });
  });
});

test('bad input is refused by name', async () => {
  expect(() => file('', { mod: 1 })).toThrow('file has no option mod');
  for (const mode of [-1, 1.5, 0o10000, '9', 'rwx']) expect(() => file('', { mode })).toThrow('option mode');
  expect(() => file('', { mtime: 'soon' })).toThrow('option mtime');
  expect(() => file('', { owner: 'bob' })).toThrow('option owner');
  expect(() => file(symlink('a'))).toThrow('another file or symlink');
  expect(() => symlink('')).toThrow("a symlink's target");
  await expect(Sandbox.create({ files: { a: file(1) } })).rejects.toThrow('the content of a');
  await expect(Sandbox.create({ files: { a: { content: '', mode: '755' } } })).rejects.toThrow(
    'file(content, { mode })',
  );
});

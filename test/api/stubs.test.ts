import assert from 'node:assert';
import { file, Sandbox } from 'hermitsh';
import { createSandbox, stub } from 'hermitsh/testing';
import { test as withSandbox } from 'hermitsh/vitest';
import { memfs } from 'memfs';
import { describe, expect, test } from 'vitest';
import { failureOf, inBothModes } from '../support/runtimes.ts';

const script = (text: string) => file(`#!/bin/sh\n${text}`, { mode: 0o755 });

inBothModes((open) =>
  describe.each([false, true])('deterministic: %s', (deterministic) => {
    const create: typeof open = (options) => open({ ...options, deterministic });

    test('a result is written and a stub records its calls', async () => {
      const aws = stub({ stdout: 'out\n', stderr: new Uint8Array([101]), exitCode: 3 });
      await using sandbox = await create({ commands: { aws, typo: () => ({ stdot: '' }) } });
      expect(await sandbox.exec('cd /tmp; echo in | A=1 aws s3 "a b"')).toEqual({
        stdout: 'out\n',
        stderr: 'e',
        exitCode: 3,
      });
      expect(aws.calls).toEqual([
        { args: ['s3', 'a b'], stdin: 'in\n', cwd: '/tmp', env: expect.objectContaining({ A: '1' }) },
      ]);
      expect(await sandbox.exec('typo')).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining('no option stdot'),
      });
    });

    test('a stub sees its input and leaves it to be read', async () => {
      const [note, wc] = [stub(), stub(({ real }) => real())];
      await using sandbox = await create({ commands: { note, wc }, files: { list: 'a\nb\n' } });
      const loops = 'while read x; do note; echo $x; done < list; cat list | while read x; do note; echo $x; done';
      expect((await sandbox.exec(loops)).stdout).toBe('a\nb\na\nb\n');
      expect(note.calls.splice(0).map(({ stdin }) => stdin)).toEqual(['b\n', '', 'b\n', '']);
      const piped = 'set -eo pipefail; f() { note; }; seq 2 | f; note <<< here; note; seq 100000 | wc -l; wc -c < list';
      expect(await sandbox.exec(piped, { stdin: 'host' })).toEqual({ stdout: '100000\n4\n', stderr: '', exitCode: 0 });
      expect(note.calls.splice(0).map(({ stdin }) => stdin)).toEqual(['1\n2\n', 'here\n', 'host']);
      expect(wc.calls[0].stdin.split('\n')).toHaveLength(100_001);
      expect((await sandbox.exec('yes | note; head -c 9M /dev/zero | wc -c')).stdout).toBe('9437184\n');
      expect((await (await sandbox.session('s')).exec('note; echo done')).stdout).toBe('done\n');
    });

    test('real runs what was replaced: a program, a link, a script or nothing', async () => {
      const spy = ({ real }) => real();
      await using sandbox = await create({
        files: { '/opt/tool': script('echo tool "$@"; exit 4') },
        commands: {
          ...{ awk: spy, zcat: spy, bash: spy, sudo: spy, sleep: spy, nothing: spy, '/opt/new/x': spy },
          '/bin/ls': ({ real }) => real(['-d', '/tmp']),
          '/opt/tool': async ({ real }) => ({ stdout: `${await real()}\n` }),
        },
      });
      const { stdout, stderr } = await sandbox.exec(`awk 'BEGIN { print 1 }'; echo z | gzip | zcat; bash -c 'echo b'
        sudo id -u; ls; cd /opt; ./tool a; nothing; echo $?; [ -x new/x ] && new/x; timeout 0.1 sleep 99; pgrep sleep`);
      expect(stdout).toBe('1\nz\nb\n0\n/tmp\ntool a\n4\n127\n');
      expect(stderr).toBe(
        'nothing: there is no real program of that name\n/opt/new/x: there is no real program of that name\n',
      );
    });

    test('a path in a mount or a fork is replaced, and no file changes', async () => {
      const { fs, vol } = memfs({ '/deploy': '#!/bin/sh\necho real' });
      const commands = { '/app/deploy': stub({ stdout: 'fake\n' }) };
      await using sandbox = await create({ mounts: { '/app': { fs, writable: true } }, commands });
      await using copy = await sandbox.fork({ commands: { '/srv/x': stub({ stdout: 'x\n' }), rev: null } });
      expect((await copy.exec('/app/deploy; /srv/x; type -t rev')).stdout).toBe('fake\nx\n');
      expect(vol.toJSON()).toEqual({ '/deploy': '#!/bin/sh\necho real' });
    });

    test('null hides a program', async () => {
      await using sandbox = await create({ commands: { curl: null, '/bin/awk': null, absent: null } });
      const { stdout } = await sandbox.exec('command -v curl awk gawk; ls /usr/bin/curl; curl; echo $?');
      expect(stdout).toBe('/usr/bin/gawk\n127\n');
    });
  }),
);

describe('an assertion that fails in a fake', () => {
  const network = (fetch) => ({ allow: ['https://api.test'], fetch });

  test('fails the call, whatever the script does', async () => {
    await using plain = await Sandbox.create({ commands: { x: stub(({ args }) => expect(args).toEqual([])) } });
    expect(await failureOf(plain.exec('until x 1; do sleep 1; done'))).toMatchObject({
      name: 'AssertionError',
      actual: ['1'],
    });
    await using sandbox = await createSandbox({
      commands: { x: () => assert.fail('x') },
      network: network(() => assert.fail('f')),
    });
    await expect(sandbox.exec('x || true')).rejects.toThrow('x');
    await expect(sandbox.exec('curl https://api.test || true')).rejects.toThrow('f');
    expect((await sandbox.exec('echo on')).stdout).toBe('on\n');
  });

  test('fails dispose if no call has', async () => {
    const sandbox = await createSandbox({ commands: { x: () => assert.fail('late') } });
    await sandbox.exec('(sleep 5; x) &>/dev/null &');
    await sandbox.clock.advance(6000);
    await expect(sandbox.dispose()).rejects.toThrow('late');
  });

  test("is not any other error, which is the script's to handle", async () => {
    const boom = () => Promise.reject(new Error('boom'));
    await using sandbox = await createSandbox({ commands: { x: stub(boom) }, network: network(boom) });
    expect((await sandbox.exec('x || curl -fs https://api.test || echo handled')).stdout).toBe('handled\n');
  });

  withSandbox
    .extend({ sandboxOptions: { commands: { x: () => expect(1).toBe(2) } } })
    .fails('fails a test that catches the rejection', async ({ sandbox }) => {
      await sandbox.exec('x').catch(() => {});
    });
});

test.each([
  [{ '/usr/bin/bash': () => 0 }, 'exec needs /usr/bin/bash'],
  [{ bash: null }, 'exec needs /usr/bin/bash'],
  [{ '/app/x': null }, 'not an installed program'],
  [{ '/app/': () => 0 }, 'the path of a file'],
  [{ 'bin/x': () => 0 }, 'with no slash'],
  [{ x: { stdout: '' } }, 'x in the option commands must be a function'],
])('commands %o are refused', (commands, message) => expect(Sandbox.create({ commands })).rejects.toThrow(message));

test('stub refuses a wrong answer', () => {
  expect(() => stub({ status: 1 })).toThrow('stub has no option status');
  expect(() => stub('text')).toThrow("a stub's answer");
});

import { readFileSync } from 'node:fs';
import { Sandbox } from 'hermitsh';
import { wasmerCommand } from 'hermitsh/wasmer';
import { expect, test } from 'vitest';
import loadWabt from 'wabt';
import { webcOf } from './wasmer/webc.ts';

const source = readFileSync('test/adapters/wasmer/copy.wat', 'utf8');
const module = (await loadWabt()).parseWat('copy.wat', source).toBinary({}).buffer;
const files = { in: 'from a file\n', 'folder/kept': 'kept\n' };

test('a WASIX module takes part in a pipeline, with its arguments, files and exit code', async () => {
  await using sandbox = await Sandbox.create({ files, commands: { copy: wasmerCommand(module) } });
  const script = 'seq 3 | copy a "b c" | tac; echo "${PIPESTATUS[@]}"; cat out folder/kept';
  expect(await sandbox.exec(script)).toEqual({
    stdout: '3\n2\n1\n0 2 0\n1\n2\n3\nkept\n',
    stderr: 'from a file\n',
    exitCode: 0,
  });
});

test('a .webc package runs its entry point, or the command that is named', async () => {
  const webc = webcOf(module, { one: ['a'], three: ['a', 'b', 'c'] });
  const commands = { first: wasmerCommand(webc), other: wasmerCommand(webc, { command: 'three' }) };
  await using sandbox = await Sandbox.create({ files, commands });
  expect((await sandbox.exec('echo hi | first; echo $?; other d; echo $?')).stdout).toBe('hi\n1\n4\n');
});

test('it can be killed', async () => {
  await using sandbox = await Sandbox.create({ files, commands: { copy: wasmerCommand(module) } });
  const { stdout } = await sandbox.exec('mkfifo /tmp/p; copy 2> /tmp/p & read < /tmp/p; kill $!; wait $!; echo $?');
  expect(stdout).toBe('143\n');
});

test.each([
  ['a link', 'ln -s folder/kept out; echo new | copy a', 'kept\n'],
  ['a later write', 'mkfifo /tmp/p; { echo new; read < /tmp/p; echo later > out; } | copy a > /tmp/p', 'later\n'],
])('copying back does not overwrite %s, which the program never saw', async (_, script, kept) => {
  await using sandbox = await Sandbox.create({ files, commands: { copy: wasmerCommand(module) } });
  expect(await sandbox.exec(script)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/did not see: out\n/),
  });
  expect(await sandbox.fs.readFile('out', 'utf8')).toBe(kept);
});

test('what cannot run says why', async () => {
  expect(() => wasmerCommand('wasmer/bash')).toThrow('needs the bytes');
  const commands = { junk: wasmerCommand(new Uint8Array(20)), tight: wasmerCommand(module, { workspaceBytes: 5 }) };
  await using sandbox = await Sandbox.create({ files, commands });
  expect(await sandbox.exec('junk')).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/^junk: ./) });
  expect((await sandbox.exec('tight a')).stderr).toContain('more than workspaceBytes (5)');
});

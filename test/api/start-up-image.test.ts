import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { Runtime } from 'hermitsh';
import { afterAll, expect, test } from 'vitest';
import { fuzzSettings } from '../support/fuzz.ts';

const runtime = new Runtime({ workers: false });
const sandbox = await runtime.create();
afterAll(() => runtime.dispose());

const CHANGING = 'BASHPID|EPOCH\\w+|S?RANDOM|SECONDS';
const PROBE = `{ env; declare -p; } | grep -vE '(^| )(${CHANGING})(=|$)'; echo "$- $SHELLOPTS $BASHOPTS"
  x=é; printf '%s %(%H %Z)T %.1f\\n' \${#x} 0 1.5; (f() { f2; }; f2() { echo in; }; f); nosuchcommand`;

/** `exec` starts from an image, and `spawn` from the beginning. */
async function expectSameStart(env: Record<string, string>) {
  const fresh = await sandbox.spawn('bash', ['-c', PROBE], { env });
  const texts = [fresh.stdout(), fresh.stderr()].map(async (stream) => new Response((await stream).bytes()).text());
  const [stdout, stderr] = await Promise.all(texts);
  const { exitCode } = await fresh.wait();
  expect(await sandbox.exec(PROBE, { env, stripAnsi: false }), JSON.stringify(env)).toEqual({
    stdout,
    stderr,
    exitCode,
  });
}

test('no variable that bash knows by name is imported too late', async () => {
  const program = readFileSync('dist/programs/bash/bash.wasm', 'latin1');
  const found = program.slice(program.indexOf('BASH_FUNC_') - 200_000).match(/[A-Z_][A-Z_\d]{1,20}(?=\0)/g) ?? [];
  // The linker keeps one name in the tail of another.
  const tails = ['_', 'ENV', 'LINENO', 'PATH', 'PWD', 'RANDOM', 'SECONDS', 'SHELL', 'TERM', 'UID', 'ignoreeof'];
  const names = new Set([...found, ...tails]);
  expect([...names]).toEqual(expect.arrayContaining(['POSIXLY_CORRECT', 'FUNCNEST', 'OPTIND', 'TZ']));
  for (const name of names) await expectSameStart({ [name]: name === 'PATH' ? '/usr/bin' : '1' });
});

test('plain variables have the values and the order that start-up would give them', async () => {
  const name = fc.oneof(fc.stringMatching(/^[a-zA-Z]\w{0,4}$/), fc.constantFrom('TZ', 'a.b', '_x'));
  const value = fc.string({ unit: fc.constantFrom(...'a= \n$é') });
  await fc.assert(
    fc.asyncProperty(fc.dictionary(name, value, { noNullPrototype: true }), expectSameStart),
    fuzzSettings(30),
  );
  // So many share chains of bash's table with the variables that it makes itself.
  for (const prefix of 'abcd')
    await expectSameStart(Object.fromEntries(Array.from({ length: 1000 }, (_, at) => [prefix + at, `${at}`])));
});

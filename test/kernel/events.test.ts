import fs, { appendFileSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { Sandbox, type SandboxOptions } from 'hermitsh';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { expectSameAsLinux, onLinux, onOurKernel } from '../support/oracle.ts';
import { buildProbe } from '../support/probes.ts';

let probe: SandboxOptions;
beforeAll(async () => {
  probe = await buildProbe(new URL('event-calls.c', import.meta.url));
});

async function compare(part: string, stdin?: string) {
  const given = { script: `event-calls ${part}`, stdin };
  const native = onLinux(given);
  expect(native).toMatchObject({ stdout: expect.stringMatching(/./), exitCode: 0 });
  expect(await onOurKernel(given, probe)).toEqual(native);
}

test.each(['counters', 'sets', 'watches', 'semaphores'])('%s answer as on Linux', (part) => compare(part));

const words = (text: string) => fc.constantFrom(...text.split(' '));
const [IN, OUT, RDHUP, ONESHOT, EDGE] = [1, 4, 0x2000, 2 ** 30, 2 ** 31];
const wanted = fc.subarray([IN, OUT, RDHUP, ONESHOT, EDGE]).map((bits) => bits.reduce((sum, bit) => sum + bit, 0));
const path = words('. a b d d/a d/b');
const CHANGES = 'watch watch open open empty look close write read cut mkdir chmod touch remove rename';

test.each([
  ['readiness', fc.tuple(words('a a a m d r r r w w w w p p p p p p c'), fc.nat(4), wanted)],
  ['changes', fc.tuple(words(CHANGES), path, path)],
] as [string, fc.Arbitrary<unknown[]>][])(
  'seeded %s are reported as on Linux',
  { timeout: FUZZ_TIMEOUT },
  (part, step) =>
    fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 60, maxLength: 90 }), (steps) =>
        compare(part, steps.map((one) => `${one.join(' ')}\n`).join('')),
      ),
      { ...fuzzSettings(20), endOnFailure: true },
    ),
);

test('tail -F follows a log that is rotated, without polling', () =>
  expectSameAsLinux(`echo 1 >log; exec 3< <(exec tail -s 1000 -F log 2>/dev/null); next() { read -r line <&3; echo "$line"; }
    next; echo 2 >>log; next; mv log old; echo 3 >log; next; kill $!`));

describe.each([false, true])('in a mount with writable: %s', (writable) => {
  async function mounted() {
    const root = mkdtempSync(join(tmpdir(), 'watched-'));
    onTestFinished(() => rmSync(root, { recursive: true }));
    writeFileSync(join(root, 'log'), '1\n');
    const sandbox = await Sandbox.create({ ...probe, mounts: { '/m': { fs, root, writable } }, cwd: '/m' });
    return { sandbox, log: join(root, 'log') };
  }

  test("a watch sees the host's edits", async () => {
    const { sandbox, log } = await mounted();
    await using _ = sandbox;
    const tail = await sandbox.spawn('tail', ['-s', '1000', '-F', 'log']);
    const lines = await tail.stdout();
    expect(await lines.next()).toBe('1');
    appendFileSync(log, '2\n');
    expect(await lines.next()).toBe('2');
    writeFileSync(`${log}.new`, '3\n');
    renameSync(`${log}.new`, log);
    expect(await lines.next()).toBe('3');
    await sandbox.exec('echo 4 >>log');
    expect(await lines.next()).toBe('4');
  });

  test("a watch sees the sandbox's own changes, once each", async () => {
    const { sandbox } = await mounted();
    await using _ = sandbox;
    const steps = [
      'watch . .',
      'open a .',
      'write . .',
      'close . .',
      'mkdir d .',
      'chmod a .',
      'rename a b',
      'remove b .',
    ];
    const script = `for step in '${steps.join("' '")}' 'remove d .'; do echo "$step"; sleep 0.15; done | event-calls changes`;
    expect((await sandbox.exec(script)).stdout).toBe(onLinux({ script }).stdout);
  });
});

import fs, { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Sandbox, type SandboxOptions } from 'hermitsh';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { COPIES, kept, say } from '../live/support.ts';
import { expectSameAsLinux, onLinux } from '../support/oracle.ts';
import { buildProbe } from '../support/probes.ts';

let probe: SandboxOptions;
beforeAll(async () => {
  probe = await buildProbe(new URL('memory-calls.c', import.meta.url));
});

test('a shared mapping follows its file', () => expectSameAsLinux('memory-calls shared', probe));

function inMount(writable: boolean): SandboxOptions {
  const root = mkdtempSync(join(tmpdir(), 'mapped-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  return { ...probe, mounts: { '/m': { fs, root, writable } }, cwd: '/m' };
}

test.each([false, true])('a shared mapping follows a file of a mount with writable: %s', (writable) =>
  expectSameAsLinux('memory-calls shared', inMount(writable)),
);

describe.each(Object.entries(COPIES))('in a %s', (how, copyOf) => {
  const write = (text: string, at: number) => `printf ${text} | dd of=file bs=1 seek=${at} conv=notrunc status=none`;
  const begin = `printf abc > file; memory-calls stopped > out &
    until grep -q '^State:.T' /proc/$!/status; do sleep 0.01; done; ${write('X', 0)}`;
  const finish = (text: string) => `${write(text, 1)}; kill -CONT $!; wait; cat out`;
  const natively = (text: string) => onLinux({ script: `${begin}; ${finish(text)}` }).stdout;

  test.each([
    ['its own files', () => probe],
    ['a mount', () => inMount(false)],
    ['a writable mount', () => inMount(true)],
  ])("a mapping in %s has the writes before the copy, and then the copy's alone", async (_, optionsFor) => {
    const create = async (given: SandboxOptions) => kept(await Sandbox.create(given));
    const options = optionsFor();
    const original = await create(options);
    await say(original, begin);
    const copy = await copyOf(original, create, options);
    // A snapshot's writable mount is the same folder as the original's.
    const isApart = how === 'fork' || (how === 'snapshot' && !options.mounts?.['/m'].writable);
    if (isApart) expect(await say(original, finish('Y'))).toBe(natively('Y'));
    expect(await say(copy, finish('Z'))).toBe(natively('Z'));
  });
});

test('a process and its parent are told the most memory that it had', () =>
  expectSameAsLinux('memory-calls peaks', probe));

// Where the processor has FMA, glibc runs other code, whose last digit is another in about one result of a thousand.
test("the functions of mathematics give glibc's results to the last digit", () =>
  expectSameAsLinux('GLIBC_TUNABLES=glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2 memory-calls mathematics', probe));

test('time gives the most memory, in kilobytes', () =>
  expectSameAsLinux(`kb=$(/usr/bin/time -f %M dd if=/dev/zero of=/dev/null bs=70M count=1 status=none 2>&1)
    echo $((kb >> 14))`));

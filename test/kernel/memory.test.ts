import fs, { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { SandboxOptions } from 'hermitsh';
import { beforeAll, onTestFinished, test } from 'vitest';
import { expectSameAsLinux } from '../support/oracle.ts';
import { buildProbe } from '../support/probes.ts';

let probe: SandboxOptions;
beforeAll(async () => {
  probe = await buildProbe(new URL('memory-calls.c', import.meta.url));
});

test('a shared mapping follows its file', () => expectSameAsLinux('memory-calls shared', probe));

test.each([false, true])('a shared mapping follows a file of a mount with writable: %s', (writable) => {
  const root = mkdtempSync(join(tmpdir(), 'mapped-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  return expectSameAsLinux('memory-calls shared', { ...probe, mounts: { '/m': { fs, root, writable } }, cwd: '/m' });
});

test('a process and its parent are told the most memory that it had', () =>
  expectSameAsLinux('memory-calls peaks', probe));

// Where the processor has FMA, glibc runs other code, whose last digit is another in about one result of a thousand.
test("the functions of mathematics give glibc's results to the last digit", () =>
  expectSameAsLinux('GLIBC_TUNABLES=glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2 memory-calls mathematics', probe));

test('time gives the most memory, in kilobytes', () =>
  expectSameAsLinux(`kb=$(/usr/bin/time -f %M dd if=/dev/zero of=/dev/null bs=70M count=1 status=none 2>&1)
    echo $((kb >> 14))`));

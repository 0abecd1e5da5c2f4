import fc from 'fast-check';
import { Sandbox, type SandboxOptions } from 'hermitsh';
import { beforeAll, describe, expect, test } from 'vitest';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { expectSameAsLinux, onLinux, onOurKernel } from '../support/oracle.ts';
import { buildProbe, finishesInCopies } from '../support/probes.ts';

let probe: SandboxOptions;
beforeAll(async () => {
  probe = await buildProbe(new URL('thread-calls.c', import.meta.url), { threads: true });
});

const seed = fc.integer({ min: 1, max: 1_000_000 });
/** The shell's own words for a fatal signal have the pid in them. */
const run = (name: string) => `{ thread-calls ${name} 2>&1; } 2>/dev/null; echo status $?`;

describe('as on Linux', () => {
  test.each(
    `spinners exit_in_thread exit_beside_reader first_ends_first exec_in_thread fork_in_thread detached cancelling
    process_signals broken_pipe closed_while_read robust jumps counted_in_proc stack_overflow`.split(/\s+/),
  )('%s, in equal turns and in seeded ones', { timeout: FUZZ_TIMEOUT }, async (name) => {
    await expectSameAsLinux(run(name), probe);
    const native = onLinux({ script: run(name) });
    const property = fc.asyncProperty(seed, async (seed) => {
      expect(await onOurKernel({ script: run(name) }, { ...probe, deterministic: { seed } })).toEqual(native);
    });
    await fc.assert(property, { ...fuzzSettings(2), endOnFailure: true });
  });

  test('locks, semaphores, variables and signals of threads in step', { timeout: FUZZ_TIMEOUT }, async () => {
    const calls = 'trylock timedlock unlock rw post take local reach key locale block unblock signal accept fork look';
    const line = fc.tuple(fc.nat(3), fc.constantFrom(...calls.split(' ')), fc.nat(7)).map((words) => words.join(' '));
    const property = fc.asyncProperty(fc.array(line, { minLength: 150, maxLength: 200 }), seed, async (lines, seed) => {
      const given = { script: 'thread-calls in_step', stdin: lines.join('\n') };
      const native = onLinux(given);
      expect(native.stdout.match(/^join/gm)).toHaveLength(4);
      expect(await onOurKernel(given, { ...probe, deterministic: { seed } })).toEqual(native);
    });
    await fc.assert(property, { ...fuzzSettings(6), endOnFailure: true });
  });

  test('threads that contend for the heap, a stream and a condition', { timeout: FUZZ_TIMEOUT }, async () => {
    const property = fc.asyncProperty(seed, async (seed) => {
      const given = { script: `TZ=EST5EDT,M3.2.0,M11.1.0 thread-calls at_once ${seed} | sort` };
      const native = onLinux(given);
      expect(native.stdout.split('\n')).toHaveLength(246);
      expect(await onOurKernel(given, { ...probe, deterministic: { seed } })).toEqual(native);
    });
    await fc.assert(property, { ...fuzzSettings(8), endOnFailure: true });
  });
});

test('a seed gives the same order of threads each time, and another gives another', async () => {
  const order = async (seed: number) =>
    (await onOurKernel({ script: 'thread-calls at_once' }, { ...probe, deterministic: { seed } })).stdout;
  expect(await order(1)).toBe(await order(1));
  expect(await order(1)).not.toBe(await order(2));
});

test.each(['deadlock', 'for_ever'])('a timeout ends %s, and every thread with it', async (name) => {
  await using sandbox = await Sandbox.create({ ...probe, limits: { processes: 4 } });
  for (let round = 0; round < 4; round++)
    await expect(sandbox.exec(`thread-calls ${name}`, { timeoutMs: 200 })).rejects.toMatchObject({ code: 'TIMEOUT' });
  expect((await sandbox.exec('thread-calls too_many')).stdout).toBe('3: Resource temporarily unavailable\n');
});

test('a lock that is let go only for moments still goes to the thread that waits for it', async () => {
  const { stdout } = await onOurKernel(
    { script: 'timeout 1 thread-calls hogged_lock' },
    { ...probe, deterministic: true },
  );
  expect(stdout).toBe('pthread_mutex_lock(&lock): Success\n');
});

test('a thread that traps ends its process only', async () => {
  expect((await onOurKernel({ script: run('trapping') }, probe)).stdout).toBe('status 139\n');
});

test('stacks count against memoryBytes', async () => {
  const limits = { memoryBytes: 8 << 20 };
  const { stdout } = await onOurKernel({ script: 'thread-calls too_many' }, { ...probe, limits });
  expect(stdout).toMatch(/^[89]: Resource temporarily unavailable\n$/);
});

test('the threads of a live fork, and of a live snapshot, go on', async () => {
  expect(await finishesInCopies(probe, 'thread-calls until_told')).toEqual(Array(3).fill('5 6 1\n'));
});

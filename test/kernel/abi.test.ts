import fc from 'fast-check';
import { expect, test } from 'vitest';
import { GuestMemory, MEMORY_FAULT } from '../../src/abi/guest-memory.ts';
import { InstancePool } from '../../src/abi/instance-pool.ts';
import { PortedGuest, PROCESS_BASE_BYTES } from '../../src/abi/ported/guest.ts';
import { portedImports, posixBindings, wasiBindings } from '../../src/abi/ported/imports.ts';
import { PortedModule } from '../../src/abi/ported/instance.ts';
import { ENOEXEC } from '../../src/base/errno.ts';
import { SystemImage } from '../../src/fs/image/system-image.ts';
import { Volume } from '../../src/fs/volume.ts';
import { calls } from '../../src/kernel/calls/index.ts';
import { launch } from '../../src/kernel/process/launch.ts';
import { scratchKernel } from '../../src/kernel/scratch.ts';
import { builtPackage } from '../simulation/world.ts';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';

const image = new SystemImage({ programs: [['/usr/bin/bash', 'bash']], links: [], assets: [] });
const limits = { memoryBytes: 1 << 24, fsBytes: 1 << 20, files: 50, processes: 4 };

const PATHS = [
  'f',
  'd',
  'd/x',
  '/tmp',
  '.',
  '..',
  '/',
  '/dev/null',
  '/dev/urandom',
  '/proc/self/fd/3',
  '/proc/self/stat',
  '/proc',
  '',
  'x'.repeat(300),
];
/** Which arguments wasm passes as 64-bit integers. */
const WIDE: Record<string, number[]> = {
  fd_pread: [3],
  fd_pwrite: [3],
  fd_seek: [1],
  fd_filestat_set_size: [1],
  fd_allocate: [1, 2],
  clock_time_get: [1],
};
const bindings = { ...wasiBindings, ...posixBindings };
const word = fc.oneof(
  { weight: 4, arbitrary: fc.integer({ min: -1, max: 8 }) },
  { weight: 4, arbitrary: fc.nat(PATHS.length + 4).map((at) => 1024 * (at + 1)) },
  {
    weight: 2,
    arbitrary: fc.constantFrom(
      -100,
      0o102,
      0o755,
      0x100,
      0x1000,
      65535,
      65532,
      65536,
      0x5401,
      0x541b,
      -(2 ** 31),
      2 ** 31 - 1,
    ),
  },
  { weight: 1, arbitrary: fc.integer() },
);
const call = fc.tuple(fc.constantFrom(...Object.keys(bindings)), fc.array(word, { minLength: 5, maxLength: 5 }));

test('whatever a program passes, a binding gives a number and the kernel stays whole', {
  timeout: FUZZ_TIMEOUT,
}, () => {
  const property = fc.property(
    fc.array(word, { minLength: 64, maxLength: 64 }),
    fc.array(call, { minLength: 200, maxLength: 200 }),
    (words, sequence) => {
      const kernel = scratchKernel(image, { prepare: () => ENOEXEC }, limits);
      const memory = new GuestMemory(new WebAssembly.Memory({ initial: 1 }));
      for (let at = 0; at < memory.size; at += 4) memory.set32(at, words[((at >> 2) + (at >> 10)) % words.length]);
      let process = kernel.createProcess(undefined);
      for (const [name, args] of sequence) {
        if (process.exited) process = kernel.createProcess(undefined);
        for (const [at, path] of PATHS.entries()) memory.setCString(1024 * (at + 1), path);
        const values = args.map((value, at) =>
          WIDE[name]?.includes(at) ? BigInt(value) * (value & 1 ? 1n : 1n << 31n) : value,
        );
        try {
          expect(bindings[name]({ calls, process, memory } as never, ...values), name).toSatisfy(Number.isInteger);
        } catch (error) {
          if (error !== MEMORY_FAULT) throw error;
        }
        process.wake();
        process.endCall();
      }
      kernel.killEverything();
      expect([kernel.memory.used, kernel.processes.size]).toEqual([0, 0]);
      const copy = new Volume(image.inodes);
      copy.apply(kernel.volume.wholeJournals().next().value);
      expect(copy.usage).toEqual(kernel.volume.usage);
    },
  );
  fc.assert(property, { ...fuzzSettings(150), endOnFailure: true });
});

test('a reused memory is exactly as new to the next sandbox', () => {
  const port = new PortedModule('bash', builtPackage('bash').assets['bash.wasm']);
  const pool = new InstancePool({ instances: 1, retainedBytes: 1 << 30 }, portedImports);
  const holder = { park: () => {} };
  const context = { pool, tenant: {}, calls };
  const loader = {
    prepare: () => ({ bytes: PROCESS_BASE_BYTES, createTask: (process) => new PortedGuest(process, context, port) }),
  };
  const kernel = scratchKernel(image, loader, limits);
  const script =
    'f() { local s=$1$SECRET; ((${#1} < 3000)) && f "$s"; }; f; x=$(printf %300000s "$SECRET"); : > /tmp/done';
  launch(
    kernel.createProcess(undefined),
    { file: '/usr/bin/bash', argv: ['bash', '-c', script], env: ['SECRET=hunter2'], cwd: '/' },
    () => {},
  );
  while (kernel.step());
  expect(kernel.volume.usage.files).toBe(1);

  const used = pool.acquire(port, context.tenant, holder, false);
  if (!used) throw new Error('the instance was not kept');
  expect(Buffer.from(used.memory.bytes).includes('hunter2')).toBe(true);
  pool.release(used, true);
  expect(pool.acquire(port, {}, holder, false)).toBe(used);
  const fresh = new InstancePool(pool.budget, portedImports).acquire(port, {}, holder, false);
  const expected = Buffer.alloc(used.memory.size);
  expected.set(fresh?.memory.bytes ?? []);
  expect(expected.equals(used.memory.bytes)).toBe(true);
});

import { Sandbox, type SandboxOptions } from 'hermitsh';
import { beforeAll, describe, expect, test } from 'vitest';
import { NATIVE_BUILDS } from '../support/native.ts';
import { expectSameAsLinux, onOurKernel } from '../support/oracle.ts';
import { buildProbe, finishesInCopies } from '../support/probes.ts';
import { assemble } from '../wasi/build.ts';

let probe: SandboxOptions;
beforeAll(async () => {
  const sides = { 'first.so': '-DFIRST', 'second.so': '-DSECOND', 'lacking.so': '-DLACKING' };
  probe = await buildProbe(new URL('dlopen-calls.c', import.meta.url), { threads: true, dlopen: true, sides });
});

test.each(['symbols', 'waiting', 'jumping', 'forking', 'interrupted'])('%s, as on Linux', async (name) => {
  const script = { script: `dlopen-calls ${name}`, env: { LD_LIBRARY_PATH: `${NATIVE_BUILDS}/lib` } };
  await expectSameAsLinux(script, probe);
  await expectSameAsLinux(script, { ...probe, deterministic: { seed: 3 } });
});

test('a live fork, and a live snapshot, go on from inside a side module', async () => {
  const { stdout } = await onOurKernel({ script: 'touch go; dlopen-calls until_told' }, probe);
  expect(stdout).toMatch(/= 20\n$/);
  expect(await finishesInCopies(probe, 'dlopen-calls until_told')).toEqual([stdout, stdout, stdout]);
});

const text = (name: string) => [name.length, ...Buffer.from(name)];
const section = (id: number, bytes: number[]) => [id, bytes.length, ...bytes];

/** A side module with 64 bytes of data. */
async function side(body: string, needed: string[] = []) {
  const module = await assemble(`(module
    (import "env" "memory" (memory 0))
    (import "env" "__indirect_function_table" (table 0 funcref))
    (import "env" "__memory_base" (global $base i32))
    ${body})`);
  const dylink = [...section(1, [64, 0, 0, 0]), ...section(2, [needed.length, ...needed.flatMap(text)])];
  return Uint8Array.of(
    ...module.subarray(0, 8),
    ...section(0, [...text('dylink.0'), ...dylink]),
    ...module.subarray(8),
  );
}

async function open(files: Record<string, Uint8Array | string>, call = '', timeoutMs = 60_000) {
  await using sandbox = await Sandbox.create({ ...probe, files });
  const script = `{ LD_LIBRARY_PATH=. dlopen-calls open ./a.so ${call}; } 2>/dev/null; echo $?`;
  return (await sandbox.exec(script, { timeoutMs })).stdout;
}

test('a library finds its symbols in those that it needs, and keeps its own globals', async () => {
  const a = await side(
    `(import "env" "next" (func $next (result i32))) (import "env" "exit" (func $exit (param i32)))
    (func (export "run") (drop (call $next)) (call $exit (call $next)))`,
    ['b.so'],
  );
  const b = await side(`(global $count (mut i64) (i64.const 40))
    (func (export "next") (result i32)
      (global.set $count (i64.add (global.get $count) (i64.const 1))) (i32.wrap_i64 (global.get $count)))`);
  expect(await open({ 'a.so': a, 'b.so': b }, 'run')).toBe('42\n');
  expect(await open({ 'a.so': a })).toBe('b.so: cannot open shared object file: No such file or directory\n1\n');
});

test.each([
  ['is not valid WebAssembly', () => '\x7fELF'],
  ['is not valid WebAssembly', () => ''],
  ['is not a side module', () => assemble('(module (memory 1))')],
  ['undefined symbol: nowhere', () => side('(import "GOT.mem" "nowhere" (global (mut i32)))')],
  ['may call only the program', () => side('(import "hermitsh" "brk" (func (param i32) (result i32)))')],
  ['which no program has', () => side('(import "hermitsh_main" "hermitsh_fuel" (global (mut i32)))')],
  ['grows the memory', () => side('(func (drop (memory.grow (i32.const 1))))')],
  ['data at fixed places', () => side('(data (i32.const 1024) "x")')],
  ['table at fixed places', () => side('(func $f) (elem (i32.const 2) $f)')],
  ['needs itself', () => side('', ['a.so'])],
])('dlerror says that a file %s', async (words, make) => {
  expect(await open({ 'a.so': await make() })).toMatch(new RegExp(`^(./)?a.so: .*${words}.*\n1\n$`));
});

test('a side module is no program', async () => {
  const { stderr } = await onOurKernel({ script: 'cp /usr/lib/first.so a; chmod +x a; ./a' }, probe);
  expect(stderr).toBe('./a: cannot execute: it is a side module, which only dlopen can load\n');
});

describe('a side module cannot hold its thread', () => {
  test.each([
    ['in a loop', '(func (export "run") (loop (br 0)))'],
    ['in its start function', '(func $f (loop (br 0))) (start $f)'],
    [
      'in calls of the libc',
      `(import "env" "strlen" (func $strlen (param i32) (result i32)))
      (func (export "run") (loop (drop (call $strlen (global.get $base))) (br 0)))`,
    ],
  ])('%s', async (_, body) => {
    await expect(open({ 'a.so': await side(body) }, 'run', 1000)).rejects.toMatchObject({ code: 'TIMEOUT' });
  });

  test('by recursing through the table', async () => {
    const a = await side('(import "env" "run" (func $self)) (func (export "run") (call $self) (call $self))');
    expect(await open({ 'a.so': a }, 'run')).toBe('139\n');
  });

  test.each(['jump_in_a_circle', 'trap'])('and %s ends its process only', async (name) => {
    const script = `{ dlopen-calls open first.so ${name}; } 2>/dev/null; echo $?`;
    expect((await onOurKernel({ script }, probe)).stdout).toBe('139\n');
  });
});

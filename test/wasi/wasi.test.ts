import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { prepareProgram, Runtime, Sandbox, type SandboxOptions } from 'hermitsh';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { onLinux, onOurKernel } from '../support/oracle.ts';
import { assemble, nativeC, nativeRust, wasiC, wasiRust } from './build.ts';

const WITH_CHDIR = ['-DWITH_GETCWD', '-DWITH_CHDIR'];
let tool: Uint8Array;
let nativeTool: Uint8Array;

beforeAll(async () => {
  [tool, nativeTool] = await Promise.all([wasiC('tool.c'), nativeC('tool.c', ...WITH_CHDIR)]);
});

async function expectAsNative(script: string, program = tool, native = nativeTool) {
  const ours = await onOurKernel({ script: `TOOL=tool; ${script}` }, { programs: { tool: program } });
  expect(ours).toEqual(onLinux({ script: `chmod +x .tool; TOOL=~/.tool; ${script}`, files: { '.tool': native } }));
}

async function runFile(bytes: Uint8Array, script = './program', options: SandboxOptions = {}) {
  await using sandbox = await Sandbox.create({ files: { program: bytes }, ...options });
  return await sandbox.exec(`chmod +x program; ${script}`);
}

const command = (body: string, rest = '', pages = 1) =>
  assemble(`(module ${rest} (memory (export "memory") ${pages}) (func (export "_start") ${body}))`);

/** wabt cannot nest so deep, so the loops are written over as many bytes of `nop`. */
function nestedLoops(depth: number) {
  const bytes = Buffer.from(command('nop '.repeat(3 * depth)));
  bytes.write('\x03\x40'.repeat(depth) + '\x0b'.repeat(depth), bytes.length - 1 - 3 * depth);
  return bytes;
}

describe('a C program does as on Linux', () => {
  test.each([
    `$TOOL echo 'a b' '' $'\\xff'; env -i A=1 B= $(type -p $TOOL) env; $TOOL exit 42`,
    'seq 100000 | $TOOL cat | $TOOL cat | cksum',
    '$TOOL yes | head -n2; echo ${PIPESTATUS[0]}',
    'mkdir w; cd w; $TOOL files; stat -c "%a %n" *',
    'mkfifo go; { <go; echo; } | $TOOL streams',
    'mkdir big; cd big; touch $(seq -f "a-rather-long-name-%g" 2000); $TOOL ls . | cksum',
    'echo three >f; $TOOL cat /dev/fd/3 <(echo piped) /dev/stdin 3<f <<<here',
    '$TOOL recurse 100000',
    'timeout 0.1 $TOOL sleep 100; echo $?; { $TOOL abort; } 2>&-',
  ])('%s', (script) => expectAsNative(`ulimit -c 0; ${script}`));

  test('with setjmp', async () => {
    const [program, native] = await Promise.all([
      wasiC('jumps.c', 'jump-helpers.c', '-mllvm', '-wasm-enable-sjlj'),
      nativeC('jumps.c'),
    ]);
    await expectAsNative('$TOOL', program, native);
  });

  test('on a terminal', async () => {
    await using sandbox = await Sandbox.create({ programs: { tool } });
    expect((await sandbox.exec('tool tty', { terminal: { write() {} } })).stdout).toBe('0 1\n');
  });
});

describe('the working directory', () => {
  const PLAIN =
    'mkdir -p w/sub; echo up >up; cd w; echo in >sub/f; $TOOL cat sub/f ./sub/f ../up $PWD/sub/f; $TOOL touch new $PWD/abs; $TOOL mv new $PWD/sub/moved; $TOOL ls .; $TOOL ls sub; $TOOL ls /dev | grep -c ^null';
  const CLASHING =
    'mkdir w; cd w; $TOOL touch tmp; mkdir dev; echo mine >dev/null; $TOOL cat dev/null /dev/null; $TOOL ls / | grep -c ^usr; ls';
  const BOTH = 'mkdir w; cd w; $TOOL touch new $PWD/new2; $TOOL ls / | grep -c ^usr; ls';

  describe.each([
    ['with names', []],
    ['stripped', ['-s']],
    ['stripped and small', ['-s', '-Oz', '-flto']],
  ])('is right for a C program %s', (_, stripping) => {
    test.each([
      ['that only names files', [], [BOTH]],
      ['with getcwd', ['-DWITH_GETCWD'], ['cd /usr/share; $TOOL pwd']],
      ['with chdir', WITH_CHDIR, ['mkdir -p a/b/c; cd a; $TOOL cd b | sed "s|$PWD||"']],
    ])('%s', async (_, flags, scripts) => {
      const program = await wasiC('tool.c', ...stripping, ...flags);
      for (const script of [PLAIN, CLASHING, ...scripts]) await expectAsNative(script, program);
    });
  });

  test('is never guessed for a program of an unknown make, where both places would do', async () => {
    const rest = `(import "wasi_snapshot_preview1" "path_create_directory" (func $mkdir (param i32 i32 i32) (result i32)))`;
    const body = `(i32.store (i32.const 8) (i32.const 0x706d74)) (drop (call $mkdir (i32.const 5) (i32.const 8) (i32.const 3)))`;
    const { stdout, stderr } = await runFile(command(body, rest), './program; ls');
    expect([stdout, stderr]).toEqual(['program\n', expect.stringContaining('cannot tell whether')]);
  });

  test.each([[[]], [['-Cstrip=symbols']], [['-Cstrip=symbols', '-Clto', '-Copt-level=z']]])(
    'is right for a Rust program %j, as is the rest',
    async (flags) => {
      const [program, native] = await Promise.all([wasiRust('tool.rs', ...flags), nativeRust('tool.rs')]);
      const script =
        'mkdir w; cd w; echo a >a; seq 9999 | GREETING=hi $TOOL a $PWD/a ../w/a b /dev/null; echo $?; find . | sort';
      await expectAsNative(script, program, native);
    },
  );
});

describe('preview 1', () => {
  test('has the rights, flags and errors of its specification', async () => {
    const result = await runFile(await wasiC('spec.c'), 'mkdir w; cd w; true | ../program');
    expect(result).toEqual({ stdout: 'done\n', stderr: '', exitCode: 0 });
  });

  test('works on an inherited socket', async () => {
    const server = 'mkfifo back; nc -l 127.0.0.1 7000 <>back >&0 2>&- &';
    const script = `${server} until exec 9<>/dev/tcp/127.0.0.1/7000; do sleep 0.01; done 2>/dev/null; ./program socket <&9`;
    expect(await runFile(await wasiC('spec.c'), script)).toEqual({ stdout: 'done\n', stderr: '', exitCode: 0 });
  });

  test('raises signals, and answers an unknown call with ENOSYS', async () => {
    const imports = ['proc_raise', 'later'].map(
      (name) => `(import "wasi_snapshot_preview1" "${name}" (func $${name} (param i32) (result i32)))`,
    );
    const rest = `${imports.join('')} (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))`;
    expect((await runFile(command('(call $exit (call $later (i32.const 0)))', rest))).exitCode).toBe(52);
    expect((await runFile(command('(call $exit (call $proc_raise (i32.const 15)))', rest))).exitCode).toBe(143);
  });
});

describe('a program from inside the sandbox', () => {
  const doubling = Array.from({ length: 80 }, (_, n) => `(func $f${n} ${n ? `(call $f${n - 1})`.repeat(2) : ''})`);

  test.each([
    ['a loop', command('(loop (br 0))')],
    ['a start function', command('', '(func $spin (loop (br 0))) (start $spin)')],
    ['tail calls', command('(call $f)', '(func $f (return_call $f))')],
    ['a tree of calls', command('(call $f79)', doubling.join(''))],
    ['large fills', command('(loop (memory.fill (i32.const 0) (i32.const 1) (i32.const 0x2000000)) (br 0))', '', 512)],
    ['exceptions', command('(loop (try (do (throw $e)) (catch_all)) (br 0))', '(tag $e)')],
  ])('can be stopped in %s', async (_, bytes) => {
    await using runtime = new Runtime({ workers: false });
    expect((await runFile(bytes, 'timeout 0.002 ./program', { runtime, deterministic: true })).exitCode).toBe(124);
  });

  test('copies and fills long blocks that overlap, in steps that can be stopped', async () => {
    const MB = 2 ** 20;
    const copies = [
      [100, 5, 3 * MB + 7],
      [9, MB + 3, 2 * MB],
    ];
    const expected = Buffer.alloc(4 * MB);
    for (let at = 0; at < expected.length; at += 4) expected.writeUInt32LE(at, at);
    for (const [to, from, length] of copies) expected.copyWithin(to, from, from + length);
    expected.fill(7, 2 * MB, 3 * MB + 1);
    const operands = (...values: number[]) => values.map((value) => `(i32.const ${value})`).join('');
    const body = `(local $at i32)
      (loop (i32.store (local.get $at) (local.get $at))
        (br_if 0 (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 4))) ${operands(4 * MB)})))
      ${copies.map((copy) => `(memory.copy ${operands(...copy)})`).join('')} (memory.fill ${operands(2 * MB, 7, MB + 1)})
      (i32.store ${operands(4 * MB + 4, 4 * MB)}) (drop (call $write ${operands(1, 4 * MB, 1, 4 * MB + 8)}))`;
    const write = '(import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))';
    const files = { expected, program: command(body, write, 65) };
    expect((await runFile(tool, './program >f; cmp f expected', { files })).exitCode).toBe(0);
    const once = command(`(memory.fill ${operands(0, 1, 400 * MB)})`, '', 6400);
    expect((await runFile(once, 'timeout 0.002 ./program', { deterministic: true })).exitCode).toBe(124);
  });

  test('is held to the memory limit', async () => {
    const limits = { memoryBytes: 32 * 2 ** 20 };
    const mebibytes = Number((await runFile(tool, './program hog', { limits })).stdout);
    expect(mebibytes).toBeGreaterThan(20);
    expect(mebibytes).toBeLessThan(32);
    const long = command('nop '.repeat(40_000));
    expect((await runFile(long)).exitCode).toBe(0);
    expect((await runFile(long, undefined, { limits: { memoryBytes: 2 ** 21 } })).stderr).toMatch(
      '32768 bytes of code',
    );
    expect((await runFile(command('', '', 1000), undefined, { limits })).stderr).toMatch('Cannot allocate memory');
  });

  test('that overflows its stack or traps harms only itself', async () => {
    const { stdout } = await runFile(tool, '{ ./program recurse -1; } 2>&-; echo $?; ./program echo alive');
    expect(stdout).toBe('139\n[alive]\n');
    expect((await runFile(command('', '(data (i32.const 70000) "x")'))).exitCode).toBe(139);
  });

  test('is run afresh when its file changes', async () => {
    const files = { program: tool, other: command('unreachable') };
    const script = './program exit 5; echo $?; cat other 1<>program; truncate -r other program; ./program; echo $?';
    expect((await runFile(tool, script, { files })).stdout).toBe('5\n134\n');
  });

  test.each([
    ['not valid WebAssembly', () => tool.subarray(0, 500)],
    ['does not export _start', () => assemble('(module (memory (export "memory") 1))')],
    ['does not export memory', () => assemble('(module (func (export "_start")))')],
    ['imports env.f, which is not WASI', () => command('', '(import "env" "f" (func))')],
    [
      'fd_close with the wrong type',
      () => command('', '(import "wasi_snapshot_preview1" "fd_close" (func (param i64) (result i32)))'),
    ],
    [
      'shared or 64-bit memory',
      () => assemble('(module (memory (export "memory") 1 1 shared) (func (export "_start")))'),
    ],
    ['tables have more than', () => command('', '(table 2000000 funcref)')],
    ['too many locals, calls and loops', () => nestedLoops(300)],
    [
      'too many locals, calls and loops',
      () =>
        command(
          `${'(i32.const 0)'.repeat(3000)} ${'(call $f)'.repeat(3000)} ${'drop '.repeat(3000)}`,
          '(func $f (loop))',
        ),
    ],
    ['has been prepared', () => prepareProgram(tool)],
    ['imports hermitsh.', () => readFileSync('dist/programs/sed/sed.wasm')],
  ])('gives 126 if it is no WASI command: %s', async (cause, make) => {
    const { stderr, exitCode } = await runFile(await make());
    expect(stderr).toMatch(/^\.\/program: cannot execute: /);
    expect(stderr).toMatch(cause);
    expect(exitCode).toBe(126);
  });
});

describe('the option programs', () => {
  test('takes what hermitsh prepare writes, as bytes, a module or a URL', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'hermitsh-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const [input, output] = ['in.wasm', 'out.wasm'].map((name) => join(folder, name));
    const prepare = () => spawnSync(process.execPath, ['dist/cli.js', 'prepare', input, output], { encoding: 'utf8' });
    writeFileSync(input, 'text');
    expect(prepare()).toMatchObject({ status: 1, stderr: expect.stringContaining('not valid WebAssembly') });
    writeFileSync(input, tool);
    expect(prepare()).toMatchObject({ status: 0, stderr: '' });

    const bytes = readFileSync(output);
    const programs = { a: bytes, b: new WebAssembly.Module(bytes), c: async () => new URL(`file://${output}`) };
    await using sandbox = await Sandbox.create({ programs });
    await using fork = await sandbox.fork();
    expect((await fork.exec('a echo hi | b cat | c cat')).stdout).toBe('[hi]\n');
  });

  test('says what is wrong with a program', async () => {
    await expect(Sandbox.create({ programs: { a: 'a.wasm' as never } })).rejects.toThrow('a in the option programs');
    const programs = { raw: new WebAssembly.Module(tool), gone: () => Promise.reject(new Error('offline')) };
    await using sandbox = await Sandbox.create({ programs });
    expect((await sandbox.exec('raw')).stderr).toMatch('compiled without being prepared');
    await expect(sandbox.exec('gone')).rejects.toThrow('could not load gone: offline');
  });
});

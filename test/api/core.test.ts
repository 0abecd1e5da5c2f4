import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import * as whole from 'hermitsh';
import * as core from 'hermitsh/core';
import jq from 'hermitsh/programs/jq';
import ncurses from 'hermitsh/programs/ncurses';
import tzdata from 'hermitsh/programs/tzdata';
import { describe, expect, test } from 'vitest';

describe('hermitsh/core', () => {
  test('has the same API, with only bash and coreutils, and says how to add the rest', async () => {
    expect(Object.keys(core).sort()).toEqual(Object.keys(whole).sort());
    await using sandbox = await core.Sandbox.create();
    expect(sandbox).toBeInstanceOf(core.Sandbox);
    expect(await sandbox.exec('TZ=Asia/Tokyo date -d @0 +%H | cat; grep')).toEqual({
      stdout: '09\n',
      stderr: expect.stringContaining("import grep from 'hermitsh/programs/grep'"),
      exitCode: 127,
    });
    await using other = await whole.Sandbox.create();
    expect((await other.exec('echo a | grep a')).stdout).toBe('a\n');
    await expect(core.Sandbox.create(null as never)).rejects.toBeInstanceOf(whole.SandboxError);
  });

  test('takes programs by name, in a Runtime of its own and in forks', async () => {
    await using runtime = new core.Runtime({ workers: false });
    const fork = await (await runtime.create({ programs: { jq } })).fork();
    expect((await fork.exec('jq -n 1+1; type -t sed')).stdout).toBe('2\n');
  });

  test('has a build for CommonJS', async () => {
    const { Runtime } = createRequire(import.meta.url)('../../dist/core-node.cjs');
    await using runtime = new Runtime({ workers: false });
    expect((await (await runtime.create()).exec('type -t ls sed')).stdout).toBe('file\n');
  });
});

describe('preload', () => {
  /** A new copy of a package, which notes what is asked of it. */
  function watched({ manifest, assets }: whole.ProgramPackage, asked: string[], fails = () => false) {
    const load = (name: string) => () => {
      asked.push(name);
      if (fails()) throw new Error('no network');
      return readFileSync((assets[name] as () => URL)());
    };
    return { manifest, assets: Object.fromEntries(Object.keys(assets).map((name) => [name, load(name)])) };
  }

  test('loads programs and data once, with progress, so that running them fetches nothing', async () => {
    const asked: string[] = [];
    const programs = { jq: watched(jq, asked), tzdata: watched(tzdata, asked) };
    const progress: unknown[] = [];
    await using runtime = new core.Runtime();
    await runtime.preload(['jq', 'sh', 'bash', 'tzdata'], { programs, onProgress: (step) => progress.push(step) });
    expect(progress).toEqual([0, 1, 2, 3].map((loaded) => ({ loaded, total: 3 })));
    expect(asked).toHaveLength(2);
    const sandbox = await runtime.create({ programs });
    expect((await sandbox.exec('jq -n 1; TZ=Asia/Tokyo date -d @0 +%H')).stdout).toBe('1\n09\n');
    expect(asked).toHaveLength(2);
  });

  test("starts a worker, and loads a tree's data without its package's programs", async () => {
    const asked: string[] = [];
    await using runtime = new core.Runtime();
    await runtime.preload(['/usr/share/terminfo'], { programs: { ncurses: watched(ncurses, asked) } });
    expect(asked).toEqual([expect.stringContaining('terminfo')]);
    expect(runtime.status().slots).toHaveLength(1);
  });

  test('with no commands it loads all, and after a failure it can be tried again', async () => {
    const asked: string[] = [];
    const programs = { jq: watched(jq, asked, () => asked.length === 1) };
    await using runtime = new core.Runtime();
    await expect(runtime.preload(undefined, { programs })).rejects.toThrow('cannot load jq/jq.wasm: no network');
    await runtime.preload(undefined, { programs });
    expect(asked).toEqual(['jq.wasm', 'jq.wasm']);
  });

  test('refuses what it cannot do', async () => {
    const runtime = new core.Runtime();
    await expect(runtime.preload(['sed'])).rejects.toMatchObject({
      code: 'NOT_FOUND',
      message: expect.stringContaining('hermitsh/programs/sed'),
    });
    for (const args of [['bash'], [[], { progress: true }], [[], { programs: { a: new Uint8Array() } }]])
      await expect(runtime.preload(...(args as []))).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
    await runtime.dispose();
    await expect(runtime.preload()).rejects.toMatchObject({ code: 'DISPOSED' });
  });
});

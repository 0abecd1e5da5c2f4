import { Runtime } from 'hermitsh';
import { describe, expect, test, vi } from 'vitest';
import { failureOf, inBothModes } from '../support/runtimes.ts';

const MIB = 2 ** 20;
const hold = (mebibytes: number) => `dd if=/dev/zero bs=${mebibytes}M count=1 status=none`;

inBothModes((create) => {
  test.each([
    ['fsBytes', 'head -c 9M /dev/zero > f'],
    ['fsBytes', 'for i in 1 2 3; do printf %3000000s >> f; done'],
    ['files', 'touch {1..30}'],
    ['files', 'mkdir {1..30}'],
    ['files', 'touch f; for i in {1..30}; do ln f $i 2>&1; done | sort -u | grep hermitsh >&2'],
    ['memoryBytes', `${hold(20)} > /dev/null`],
    ['memoryBytes', "jq -n '[range(1e7)]'"],
    ['memoryBytes', 'x=$(printf %4000000s); x=$x$x$x$x$x$x'],
  ])('stderr names the limit %s, once: %s', async (limit, script) => {
    const limits = { fsBytes: 4 * MIB, files: 20, memoryBytes: 16 * MIB };
    const { stderr } = await (await create({ limits })).exec(script);
    expect(stderr.match(/hermitsh: .*/g)).toEqual([expect.stringContaining(`limit ${limit} (${limits[limit]})`)]);
  });

  test.each([
    'echo > /dev/full',
    `ulimit -v 4000; ${hold(8)}`,
    `${hold(20)} 2> /dev/null`,
    'seq 200000 | sort -S 1G | tail -n1',
  ])('no limit is named where it is not the cause, or nobody would hear: %s', async (script) => {
    const sandbox = await create({ limits: { memoryBytes: 16 * MIB } });
    expect((await sandbox.exec(script)).stderr).not.toContain('hermitsh');
  });
});

describe.each([true, false])("a Runtime's memoryBytes, with workers: %s", (workers) => {
  const TOGETHER = 'all sandboxes together (41943040)';
  const newRuntime = () => new Runtime({ workers, slots: 2, memoryBytes: 40 * MIB });

  test('holds for the memory and files of all its sandboxes, in whichever slot', async () => {
    await using runtime = newRuntime();
    const [first, second] = [await runtime.create(), await runtime.create()];
    const holder = await first.spawn('bash', ['-c', `${hold(24)} | { head -c1 > /dev/null; echo held; sleep 99; }`]);
    expect(await (await holder.stdout()).next()).toBe('held');
    for (const script of [`${hold(24)} > /dev/null`, 'head -c 24M /dev/zero > f'])
      expect(await second.exec(script)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(TOGETHER) });
    expect(runtime.status().slots).toHaveLength(workers ? 2 : 1);
    expect((await second.exec('rm f')).exitCode).toBe(0);

    await holder.kill();
    expect((await second.exec('head -c 24M /dev/zero > f')).exitCode).toBe(0);
    await expect(first.fs.writeFile('f', new Uint8Array(24 * MIB))).rejects.toMatchObject({ code: 'ENOSPC' });
    await using other = new Runtime({ workers, memoryBytes: 40 * MIB });
    expect((await (await other.create()).exec(`${hold(24)} > f`)).stderr).toContain(TOGETHER);
    expect((await (await other.create()).exec('true')).exitCode).toBe(0);
  });

  test('refuses a sandbox or a fork that does not fit, until another has gone', async () => {
    await using runtime = newRuntime();
    const files = { f: new Uint8Array(24 * MIB) };
    const first = await runtime.create({ files });
    for (const make of [() => runtime.create({ files }), () => first.fork()])
      expect(await failureOf(make())).toMatchObject({ code: 'LIMIT', message: expect.stringContaining(TOGETHER) });
    await first.dispose();
    expect((await (await runtime.create({ files })).exec('wc -c < f')).stdout).toBe(`${24 * MIB}\n`);
  });

  test('counts empty files', async () => {
    await using runtime = newRuntime();
    const sandbox = await runtime.create({ files: { f: new Uint8Array(34 * MIB) } });
    expect((await sandbox.exec('seq 9999 | xargs touch')).stderr).toContain(TOGETHER);
  });
});

test('where workers cannot share memory, one slot holds the limit', async () => {
  vi.stubGlobal('SharedArrayBuffer', undefined);
  await using runtime = new Runtime({ slots: 4, memoryBytes: 40 * MIB });
  vi.unstubAllGlobals();
  const fill = async () => (await (await runtime.create()).exec('head -c 24M /dev/zero > f')).exitCode;
  expect([runtime.status().maxSlots, await fill(), await fill()]).toEqual([1, 0, 1]);
});

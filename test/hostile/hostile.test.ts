import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { failureOf, inBothModes } from '../support/runtimes.ts';
import { RUNAWAYS } from './runaways.ts';

inBothModes((create, workers) => {
  test('every runaway ends clearly, on a host with little memory, and harms nothing else', { timeout: 600_000 }, () => {
    const args = ['--max-old-space-size=256', '--import=tsx', 'test/hostile/run-runaways.ts', String(workers)];
    const env = { ...process.env, TSX_TSCONFIG_PATH: 'bench/tsconfig.json' };
    const run = spawnSync('node', args, { encoding: 'utf8', env, timeout: 590_000 });
    expect(run.stderr).toBe('');
    const { outcomes, peakMegabytes } = JSON.parse(run.stdout);
    for (const [at, [script, ending]] of RUNAWAYS.entries()) {
      expect
        .soft(outcomes[at], script)
        .toEqual({ ended: expect.stringMatching(ending), neighbour: at + 1, after: 'earlier 1\n' });
    }
    expect(peakMegabytes).toBeLessThan(1500);
  });

  test('fuel stops a call, at the same point every time', async () => {
    const run = async () =>
      failureOf((await create({ limits: { fuel: 2e6 }, deterministic: true })).exec('while :; do echo $((i++)); done'));
    const [first, second] = [await run(), await run()];
    expect(first).toMatchObject({ code: 'LIMIT', message: expect.stringContaining('fuel') });
    expect(first.result.stdout).toMatch(/^0\n1\n2\n/);
    expect(second.result).toEqual(first.result);
  });

  test('output past its limit fails the call, with all that fitted', async () => {
    const sandbox = await create({ limits: { outputBytes: 10 } });
    expect((await sandbox.exec('printf 12345; printf 67890 >&2')).exitCode).toBe(0);
    const error = await failureOf(sandbox.exec('printf 12345; printf 678901 >&2; touch later'));
    expect(error).toMatchObject({ code: 'LIMIT', result: { stdout: '12345', stderr: '67890' } });
    expect(await sandbox.fs.readdir('.')).toEqual([]);
  });

  test('space comes back when files go, but not while they are open', async () => {
    const sandbox = await create({ limits: { fsBytes: 1 << 20 } });
    const fill = 'head -c 700K /dev/zero 2>/dev/null';
    const script = `${fill} > a; exec 3< a; rm a; ${fill} > b; echo $?; exec 3<&-; ${fill} > b; echo $?`;
    expect((await sandbox.exec(script)).stdout).toBe('1\n0\n');
  });

  test('a sandbox that is full of processes says so', async () => {
    const sandbox = await create({ limits: { processes: 2 } });
    const sleepers = [await sandbox.spawn('sleep', ['99']), await sandbox.spawn('sleep', ['99'])];
    expect(await failureOf(sandbox.exec('true'))).toMatchObject({
      code: 'LIMIT',
      message: expect.stringContaining('processes'),
    });
    await sleepers[0].kill();
    expect((await sandbox.exec('true')).exitCode).toBe(0);
  });

  test('more processes than there are instances all keep their state', async () => {
    const script =
      'mkfifo gate; exec 3<> gate; for i in {1..500}; do (read -N1 <&3; echo $i) & done; set -- /proc/[0-9]*; echo $# >&2; printf %500s >&3; wait';
    const { stdout, stderr } = await (await create()).exec(script);
    expect(stderr).toBe('501\n');
    expect(new Set(stdout.trim().split('\n')).size).toBe(500);
  });

  test("JavaScript's special names are ordinary ones", async () => {
    const sandbox = await create({
      files: JSON.parse('{"__proto__":"file","constructor/x":"y"}'),
      env: JSON.parse('{"__proto__":"variable"}'),
    });
    const result = await sandbox.exec(
      'cat __proto__; echo " $__proto__ $toString"; ls /proc/__proto__ /proc/self/constructor 2>&1 | wc -l; hasOwnProperty',
      { env: { toString: 'too' } as never },
    );
    expect(result).toMatchObject({ stdout: 'file variable too\n2\n', exitCode: 127 });
    expect(Object.keys(await sandbox.fs.toJSON('.'))).toContain('/home/user/__proto__');
  });

  test('nothing of the host shows', async () => {
    const { stdout } = await (await create()).exec('env | cut -d= -f1 | sort | paste -sd" "; ls / | paste -sd" "');
    expect(stdout).toBe(
      'HOME LANG LOGNAME PATH PWD SHELL SHLVL USER _\nbin dev etc home lib media mnt opt proc root run sbin srv tmp usr var\n',
    );
  });
});

import { expect, test, vi } from 'vitest';
import { InstancePool } from '../../src/abi/instance-pool.ts';
import { KEPT_TOOLSETS } from '../../src/base/constants.ts';
import { Runtime } from '../../src/index.ts';
import { StartUpImages } from '../../src/worker/start-up-images.ts';
import { builtPackage, world } from '../simulation/world.ts';

vi.mock('#platform', async () => ({ platform: (await import('../simulation/world.ts')).world.platform }));
vi.mock('../../src/preview/preview.ts', () => ({}));

function simulate(work: (runtime: Runtime) => Promise<unknown>) {
  world.reset(1);
  return world.run(work(new Runtime({ slots: 1 })));
}

test('a worker lets go of the compiled programs of packages that are no longer used', () =>
  simulate(async (runtime) => {
    const coreutils = builtPackage('coreutils');
    const create = () => runtime.create({ programs: { coreutils: { ...coreutils } } });
    const first = await create();
    for (let round = 0; round < 3 * KEPT_TOOLSETS; round++) {
      await using sandbox = await create();
      expect((await sandbox.exec('seq 1')).stdout).toBe('1\n');
    }
    // Besides those of the toolsets that are kept, there is bash.
    expect(world.workers[0].slot.modules.size).toBe(KEPT_TOOLSETS + 1);
    expect((await first.exec('seq 1')).stdout).toBe('1\n');
    expect((await (await first.fork()).exec('seq 1')).stdout).toBe('1\n');
  }));

test('no start-up image and no idle instance keeps the variables of a sandbox that has gone', () =>
  simulate(async (runtime) => {
    const [find, acquire] = [vi.spyOn(StartUpImages.prototype, 'find'), vi.spyOn(InstancePool.prototype, 'acquire')];
    const imageFor = async (env: Record<string, string>) => {
      await using sandbox = await runtime.create({ env });
      await sandbox.exec('true');
      return find.mock.results.at(-1)?.value.image;
    };
    const env = { HOME: '/a-secret-value', TOKEN: 'a-secret-value' };
    const keeper = await runtime.create({ env });
    await keeper.exec('true');
    const shared = await imageFor(env);
    expect((await imageFor(env)) === shared).toBe(true);
    await keeper.dispose();
    expect((await imageFor(env)) === shared).toBe(false);
    await world.sleep(100);
    const memories = acquire.mock.results.flatMap(({ value }) => (value ? [Buffer.from(value.memory.bytes)] : []));
    expect(new Set(memories.map((memory) => memory.includes(env.TOKEN)))).toEqual(new Set([false]));
    const plain = [await imageFor({}), await imageFor({ N: '1' }), await imageFor({ N: '2', TOKEN: env.TOKEN })];
    expect(new Set(plain).size).toBe(1);
    expect(plain[0].parts.some((part: Uint8Array) => Buffer.from(part).includes(env.TOKEN))).toBe(false);
  }));

test('memory that a process has freed is either given back or still counted', () =>
  simulate(async (runtime) => {
    const acquire = vi.spyOn(InstancePool.prototype, 'acquire');
    const release = vi.spyOn(InstancePool.prototype, 'release');
    const sandbox = await runtime.create();
    for (const kept of [0, 20_000_000]) {
      const script = `a=$(printf %${kept}s); (b=$(printf %20000000s); unset b; /bin/echo ready; read)`;
      const execution = await sandbox.spawn('bash', ['-c', script]);
      await (await execution.stdout()).next();
      const instances = new Set(acquire.mock.results.map(({ value }) => value));
      for (const [instance] of release.mock.calls) instances.delete(instance);
      const [{ kernel }] = world.workers[0].slot.sandboxes.values();
      // An instance grows by a quarter more than it needs, which costs nothing until it is touched.
      for (const { grownBytes } of instances) expect(kernel.memory.used * 1.3 + 2 ** 20).toBeGreaterThan(grownBytes);
      if (kept === 0) expect(kernel.memory.used).toBeLessThan(2 ** 22);
      await execution.kill();
    }
  }));

test("what a lost worker held goes back to the Runtime's memoryBytes", () =>
  simulate(async () => {
    await using runtime = new Runtime({ slots: 2, memoryBytes: 40 * 2 ** 20 });
    const [first, second] = [await runtime.create(), await runtime.create()];
    const take = 'dd if=/dev/zero bs=24M count=1';
    await (await (await first.spawn('bash', ['-c', `${take} | { head -c1; echo; sleep 99; }`])).stdout()).next();
    expect((await second.exec(`${take} > /dev/null`)).exitCode).toBe(1);
    world.workers[0].crash();
    await world.sleep(100);
    expect((await second.exec(`${take} > /dev/null`)).exitCode).toBe(0);
  }));

test('a program that cannot be loaded fails the calls that need it, and no others', () =>
  simulate(async (runtime) => {
    const cause = new Error('the network is down');
    const broken = () => Promise.reject(cause);
    const manifest = { name: 'extra', sources: {}, links: {}, trees: { '/opt/tree': 'tree' } };
    const parts = {
      programs: { '/usr/bin/tool': 'tool' },
      files: { '/opt/file': { asset: 'file', mode: 0o644, size: 1 } },
    };
    const extra = { manifest: { ...manifest, ...parts }, assets: { tool: broken, file: broken, tree: broken } };
    const sandbox = await runtime.create({ concurrency: 9, programs: { extra, plain: broken } });
    const session = await sandbox.session('s');
    const spawned = await sandbox.spawn('sleep', ['5']);
    const bystanders = [sandbox.exec('sleep 5'), session.exec('sleep 5'), spawned.wait()];
    const calls = ['tool', 'tool | cat', 'plain', 'cat /opt/file', 'ls /opt/tree'].map((script) =>
      sandbox.exec(script),
    );
    for (const outcome of await Promise.allSettled([...calls, sandbox.spawn('tool')]))
      expect(outcome).toMatchObject({ reason: { code: 'NOT_FOUND', message: expect.stringContaining(cause.message) } });
    expect((await Promise.all(bystanders)).map(({ exitCode }) => exitCode)).toEqual([0, 0, 0]);
    await expect(session.exec('tool')).rejects.toMatchObject({ code: 'NOT_FOUND' });
  }));

test('a runtime ends its workers even if some sandboxes fail to save, and reports each failure', () =>
  simulate(async (runtime) => {
    for (const name of ['first', 'second']) {
      const append = () => Promise.reject(new Error(`the ${name} disk is full`));
      const sandbox = await runtime.create({ store: { load: () => [], replace() {}, append } });
      await sandbox.exec('(sleep .01; : > late) &>/dev/null &');
    }
    await world.sleep(1000);
    await expect(runtime.dispose()).rejects.toMatchObject({
      code: 'WRITE_FAILED',
      message: expect.stringMatching(/first disk.*second disk/),
    });
    expect(world.workers.map(({ alive }) => alive)).toEqual([false]);
  }));

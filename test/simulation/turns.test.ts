import { expect, test, vi } from 'vitest';
import { FileData } from '../../src/fs/file-data.ts';
import { Volume } from '../../src/fs/volume.ts';
import { Runtime, type Sandbox } from '../../src/index.ts';
import { world } from './world.ts';

vi.mock('#platform', async () => ({ platform: (await import('./world.ts')).world.platform }));
vi.mock('../../src/preview/preview.ts', () => ({}));

const FILES = 20_000;
const MEBIBYTES = 200;

/** The world's clock moves a little with each reading, so a turn ends after a fixed number of steps. */
test.each<[string, (sandbox: Sandbox) => Promise<unknown>, number]>([
  ['one long write', (sandbox) => sandbox.exec(`dd if=/dev/zero of=g bs=${MEBIBYTES}M count=1`), MEBIBYTES],
  ['readFile', ({ fs }) => fs.readFile('f'), MEBIBYTES],
  ['cp', ({ fs }) => fs.cp('d', 'e', { recursive: true }), FILES],
  ['rm', ({ fs }) => fs.rm('d', { recursive: true }), FILES],
])('%s is spread over many turns', async (_, job, total) => {
  world.reset(1);
  const simulate = async () => {
    await using runtime = new Runtime({ slots: 1 });
    const sandbox = await runtime.create();
    await sandbox.exec(`truncate -s ${MEBIBYTES}M f; mkdir d; cd d; touch {1..${FILES}}`);
    let [work, most] = [0, 0];
    const count = (methods, name: string, size: (...args: number[]) => number) => {
      const method = methods[name];
      vi.spyOn(methods, name).mockImplementation(function (this: unknown, ...args) {
        work += size(...(args as number[]));
        return method.apply(this, args);
      });
    };
    if (total === FILES) count(Volume.prototype, 'setEntry', () => 1);
    else for (const name of ['read', 'write']) count(FileData.prototype, name, (...args) => args[3] / 2 ** 20);
    world.afterEvent = () => {
      [work, most] = [0, Math.max(most, work)];
    };
    await job(sandbox).finally(() => vi.restoreAllMocks());
    expect(most).toBeGreaterThan(0);
    expect(most).toBeLessThan(total * 0.6);
  };
  await world.run(simulate());
});

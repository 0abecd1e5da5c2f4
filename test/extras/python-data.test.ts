import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import python from '@hermitsh/python';
import pythonData from '@hermitsh/python-data';
import { Sandbox, type SandboxOptions } from 'hermitsh';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { installPackages } from '../../wasm/driver/debian.ts';
import { SITE } from '../../wasm/ports/python-data/recipe.ts';
import { NUMPY, PANDAS, runModule } from '../python/suite.ts';
import { startEngine } from '../support/engines.ts';
import { expectAsRecorded, expectSameAsLinux, recordedCases } from '../support/oracle.ts';
import { finishesInCopies } from '../support/probes.ts';
import { failureOf } from '../support/runtimes.ts';
import { serveFolder } from '../support/static-server.ts';
import { SCRIPTS } from './python-data-scripts.ts';

vi.setConfig({ testTimeout: 300_000 });
const programs = { python, pythonData };
const create = (options: SandboxOptions = {}) => Sandbox.create({ programs, ...options });
const run = (sandbox: Sandbox, stdin: string) => sandbox.exec('python3', { stdin, timeoutMs: 200_000 });

beforeAll(() => installPackages(['matplotlib', 'openpyxl', 'pandas', 'pil'].map((name) => `python3-${name}`)));

test.each(Object.keys(SCRIPTS))('as native: %s', (name) => expectSameAsLinux(SCRIPTS[name], { programs }));

test.each(recordedCases('python'))('recorded: $id', (recorded) => expectAsRecorded(recorded, { programs }));

test('the recorded scripts run in Chromium', async () => {
  const headers = { 'access-control-allow-origin': '*' };
  const server = await serveFolder(join(import.meta.dirname, '../../packages'), { headers });
  const folder = mkdtempSync(join(tmpdir(), 'python-data-'));
  onTestFinished(() => server.close().then(() => rmSync(folder, { recursive: true })));
  writeFileSync(
    join(folder, 'uses.js'),
    `import { Sandbox } from 'hermitsh';
    import python from '${server.url}python/dist/index.js';
    import pythonData from '${server.url}python-data/dist/index.js';
    export const exec = async (script) =>
      (await Sandbox.create({ programs: { python, pythonData } })).exec(script, { timeoutMs: 200_000 });`,
  );
  const engine = await startEngine('chromium', pathToFileURL(join(folder, 'uses.js')));
  onTestFinished(() => engine.close());
  for (const { script, stdout, exitCode } of recordedCases('python'))
    expect(await engine.call('exec', script)).toEqual({ stdout, stderr: '', exitCode });
});

test.each(['core.tests.test_function_base', 'fft.tests.test_pocketfft', 'random.tests.test_randomstate'])(
  "numpy's own %s",
  async (name) => {
    const { counted, failures } = await runModule(NUMPY, `numpy.${name}`, create);
    expect(counted).toBeGreaterThan(20);
    expect([...failures]).toEqual([]);
  },
);

test("pandas's own tests of crosstab", async () => {
  const { counted, failures } = await runModule(PANDAS, 'pandas.tests.reshape.test_crosstab', create);
  expect(counted).toBeGreaterThan(20);
  expect([...failures]).toEqual([]);
});

test('every side module finds its symbols, and none can be run', async () => {
  await using sandbox = await create();
  const paths = Object.keys(pythonData.manifest.sideModules);
  const source = `import ctypes\nprint(len([ctypes.CDLL(path) for path in ${JSON.stringify(paths)}]))`;
  expect(await run(sandbox, source)).toEqual({ stdout: `${paths.length}\n`, stderr: '', exitCode: 0 });
  expect((await sandbox.exec(paths[0])).exitCode).toBe(126);
});

test('a folder that has a side module is whole, even if it is the first to be listed', async () => {
  const { sideModules, trees } = pythonData.manifest;
  expect(Object.keys(sideModules).filter((path) => !(dirname(path) in trees))).toEqual([]);
  await using sandbox = await create();
  expect((await sandbox.exec(`ls ${SITE}/numpy/fft`)).stdout).toContain('helper.py');
});

test('a library loads when it is imported', async () => {
  const loaded: string[] = [];
  const assets = Object.entries(pythonData.assets).map(([name, asset]) => [name, () => loaded.push(name) && asset]);
  await using sandbox = await create({
    programs: { python, pythonData: { ...pythonData, assets: Object.fromEntries(assets) } },
  });
  await run(sandbox, 'print(1)');
  expect(loaded.join()).not.toContain('numpy');
  await run(sandbox, 'import numpy');
  expect(loaded.join()).toContain('_multiarray_umath');
  expect(loaded.join()).not.toMatch(/pandas|matplotlib/);
});

test('pip finds the libraries installed, with all that they need', async () => {
  await using sandbox = await create();
  const install = 'install -q numpy pandas matplotlib pillow openpyxl';
  const script = `pip ${install} && python3 -m venv --system-site-packages --without-pip v && v/bin/python -m pip ${install}`;
  expect(await sandbox.exec(script, { timeoutMs: 200_000 })).toEqual({ stdout: '', stderr: '', exitCode: 0 });
});

test('numpy goes on in a fork, a live copy and a live snapshot', async () => {
  const script = `python3 -c 'import multiprocessing, os, time, numpy as np
a = np.arange(100000); open("ready", "w")
while not os.path.exists("go"): time.sleep(.01)
with multiprocessing.Pool(1) as pool: print(pool.map(np.sum, [a]))'`;
  expect(await finishesInCopies({ programs }, script)).toEqual(Array(3).fill('[4999950000]\n'));
});

test('limits and determinism hold', async () => {
  const source = 'import numpy as np, time; print(np.random.rand(), np.empty(99).tobytes(), time.time_ns())';
  await using first = await create({ deterministic: true, limits: { memoryBytes: 128 << 20 } });
  await using second = await create({ deterministic: true, limits: { memoryBytes: 128 << 20 } });
  expect(await run(first, source)).toEqual({ ...(await run(second, source)), stderr: '' });
  expect((await run(first, 'import numpy; numpy.ones(10 ** 8)')).stderr).toContain('MemoryError');
  await using sandbox = await create();
  const endless = 'import numpy as np; open("began", "w"); np.convolve(*np.ones((2, 10 ** 6)))';
  const stop = new AbortController();
  const running = failureOf(sandbox.exec('python3', { stdin: endless, signal: stop.signal }));
  await expect.poll(() => sandbox.fs.readdir('.'), { timeout: 100_000 }).toContain('began');
  stop.abort();
  expect(await running).toMatchObject({ code: 'ABORTED' });
});

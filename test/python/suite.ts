// CPython's own tests, from the source in the build cache, and numpy's and pandas's, from Debian's packages.
// Native Python says which of them count.

import { execFileSync, spawn } from 'node:child_process';
import { chmodSync, copyFileSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Sandbox, SandboxOptions } from 'hermitsh';
import { contentOf, filesIn, stage } from '../../wasm/driver/cache.ts';
import { installPackages } from '../../wasm/driver/debian.ts';
import { sourceTreeOf } from '../../wasm/driver/recipes.ts';
import { BUILD_PYTHON } from '../../wasm/ports/libpython/recipe.ts';
import { DIST_PACKAGES } from '../../wasm/ports/python/trees.ts';
import { SITE } from '../../wasm/ports/python-data/recipe.ts';
import { asUser } from '../support/native.ts';

export interface Suite {
  readonly reporter: string;
  /** The folder that has the tests. */
  library(): Promise<string>;
  /** Its parts that go on PYTHONPATH. */
  readonly folders: readonly string[];
  /** Its parts that Debian has among the installed modules, and where the sandbox has those. */
  readonly installed: readonly [within: string, names: RegExp, sandbox: string];
  /** A test that takes longer has hung. */
  readonly patienceMs: number;
}

export const CPYTHON: Suite = {
  reporter: join(import.meta.dirname, 'report.py'),
  library: async () => join(await sourceTreeOf('python'), 'Lib'),
  folders: ['test', 'unittest/test'],
  // Some tests start a Python that ignores PYTHONPATH.
  installed: ['test', /^(support\/|__init__)/, '/usr/lib/python3.11'],
  patienceMs: 20_000,
};

export const NUMPY: Suite = {
  reporter: join(import.meta.dirname, 'report-pytest.py'),
  library: () => installPackages(['python3-hypothesis', 'python3-numpy']).then(() => DIST_PACKAGES),
  folders: ['hypothesis', 'sortedcontainers'],
  installed: ['numpy', /(^|\/)tests\/(?!.*\.pyc$)/, SITE],
  patienceMs: 120_000,
};

export const PANDAS: Suite = {
  ...NUMPY,
  library: () => installPackages(['python3-hypothesis', 'python3-pandas']).then(() => DIST_PACKAGES),
  installed: ['pandas', NUMPY.installed[1], SITE],
};

interface Result {
  outcome: 'started' | 'passed' | 'failed';
  detail?: string;
}

/** Starts the reporter on these tests. */
type Start = (tests: string[]) => Promise<{ lines: AsyncIterable<string>; kill(): unknown }>;

/** When Python dies or hangs inside a test, a new one goes on from the next. */
async function runTests({ patienceMs }: Suite, tests: string[], start: Start) {
  const results = new Map<string, Result>();
  for (let interrupted = true; interrupted; ) {
    const { lines, kill } = await start(tests.filter((id) => !results.has(id)));
    const watchdog = setTimeout(kill, patienceMs);
    interrupted = false;
    for await (const line of lines) {
      watchdog.refresh();
      const { id, ...result } = JSON.parse(line);
      results.set(id, result);
      interrupted = result.outcome === 'started';
    }
    clearTimeout(watchdog);
  }
  return results;
}

async function passingNatively(suite: Suite, library: string, module: string) {
  const folder = mkdtempSync(join(tmpdir(), 'cpython-'));
  const cwd = join(folder, 'work');
  const options = { cwd, env: { PATH: '/usr/bin:/bin', LANG: 'C.UTF-8', HOME: cwd, PYTHONPATH: folder }, ...asUser };
  try {
    mkdirSync(cwd);
    for (const path of [folder, cwd]) chmodSync(path, 0o777);
    for (const name of suite.folders) cpSync(join(library, name), join(folder, name), { recursive: true });
    copyFileSync(suite.reporter, join(folder, 'report.py'));
    const listed = execFileSync(BUILD_PYTHON, ['../report.py', module], {
      ...options,
      encoding: 'utf8',
      maxBuffer: Infinity,
    });
    const results = await runTests(suite, JSON.parse(listed), async (tests) => {
      writeFileSync(join(folder, 'tests.json'), JSON.stringify(tests));
      const python = spawn(BUILD_PYTHON, ['../report.py', module, '../tests.json'], options);
      python.stdin.end();
      return { lines: createInterface(python.stdout), kill: () => python.kill('SIGKILL') };
    });
    return [...results].filter(([, { outcome }]) => outcome === 'passed').map(([id]) => id);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function countedTests(suite: Suite, library: string, module: string): Promise<string[]> {
  const native = stage({
    owner: 'python',
    step: `native-${module}`,
    inputs: [library, contentOf(suite.reporter), execFileSync(BUILD_PYTHON, ['-VV'], { encoding: 'utf8' })],
    brief: true,
    run: async (folder) =>
      writeFileSync(join(folder, 'passed'), JSON.stringify(await passingNatively(suite, library, module))),
  });
  await native.ready();
  return JSON.parse(readFileSync(join(native.path, 'passed'), 'utf8'));
}

/** Counts the tests that pass natively. To be skipped in the sandbox is to fail. */
export async function runModule(suite: Suite, module: string, create: (options: SandboxOptions) => Promise<Sandbox>) {
  const library = await suite.library();
  const counted = await countedTests(suite, library, module);
  const names = suite.folders.flatMap((folder) => filesIn(join(library, folder)).map((name) => join(folder, name)));
  const [within, wanted, site] = suite.installed;
  const beside = filesIn(join(library, within)).flatMap((name) => (wanted.test(name) ? [join(within, name)] : []));
  const placed = (folder: string, paths: string[]) =>
    Object.fromEntries(paths.map((name) => [`${folder}/${name}`, () => readFile(join(library, name))]));
  const sandbox = await create({
    files: {
      ...placed('/suite', names),
      ...placed(site, beside),
      '/suite/report.py': readFileSync(suite.reporter),
    },
    env: { PYTHONPATH: '/suite' },
  });
  const results = await runTests(suite, counted, async (tests) => {
    await sandbox.fs.writeFile('/suite/tests.json', JSON.stringify(tests));
    const python = await sandbox.spawn('python3', ['/suite/report.py', module, '/suite/tests.json']);
    await (await python.stdin()).close();
    return { lines: await python.stdout(), kill: () => python.kill() };
  }).finally(() => sandbox.dispose());
  const failed = counted.filter((id) => results.get(id)?.outcome !== 'passed');
  const why = (id: string) =>
    results.get(id)?.detail ?? (results.has(id) ? 'It crashed or hung.' : 'It did not start.');
  return { counted: counted.length, failures: new Map(failed.map((id) => [id, why(id)])) };
}

// CPython's own tests, from the source in the build cache. Native Python says which of them count.

import { execFileSync, spawn } from 'node:child_process';
import { chmodSync, copyFileSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Sandbox, SandboxOptions } from 'hermitsh';
import { contentOf, filesIn, stage } from '../../wasm/driver/cache.ts';
import { sourceTreeOf } from '../../wasm/driver/recipes.ts';
import { BUILD_PYTHON } from '../../wasm/ports/libpython/recipe.ts';
import { asUser } from '../support/native.ts';

const REPORTER = join(import.meta.dirname, 'report.py');
const FOLDERS = ['test', 'unittest/test'];
/** A test that takes longer has hung. */
const PATIENCE_MS = 20_000;

interface Result {
  outcome: 'started' | 'passed' | 'failed';
  detail?: string;
}

/** Starts report.py on these tests. */
type Start = (tests: string[]) => Promise<{ lines: AsyncIterable<string>; kill(): unknown }>;

/** When Python dies or hangs inside a test, a new one goes on from the next. */
async function runTests(tests: string[], start: Start) {
  const results = new Map<string, Result>();
  for (let interrupted = true; interrupted; ) {
    const { lines, kill } = await start(tests.filter((id) => !results.has(id)));
    const watchdog = setTimeout(kill, PATIENCE_MS);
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

async function passingNatively(library: string, module: string) {
  const folder = mkdtempSync(join(tmpdir(), 'cpython-'));
  const cwd = join(folder, 'work');
  const options = { cwd, env: { PATH: '/usr/bin:/bin', LANG: 'C.UTF-8', HOME: cwd, PYTHONPATH: folder }, ...asUser };
  try {
    mkdirSync(cwd);
    for (const path of [folder, cwd]) chmodSync(path, 0o777);
    for (const name of FOLDERS) cpSync(join(library, name), join(folder, name), { recursive: true });
    copyFileSync(REPORTER, join(folder, 'report.py'));
    const listed = execFileSync(BUILD_PYTHON, ['../report.py', module], { ...options, encoding: 'utf8' });
    const results = await runTests(JSON.parse(listed), async (tests) => {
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

async function countedTests(library: string, module: string): Promise<string[]> {
  const native = stage({
    owner: 'python',
    step: `native-${module}`,
    inputs: [library, contentOf(REPORTER), execFileSync(BUILD_PYTHON, ['-VV'], { encoding: 'utf8' })],
    brief: true,
    run: async (folder) =>
      writeFileSync(join(folder, 'passed'), JSON.stringify(await passingNatively(library, module))),
  });
  await native.ready();
  return JSON.parse(readFileSync(join(native.path, 'passed'), 'utf8'));
}

/** Counts the tests that pass natively. To be skipped in the sandbox is to fail. */
export async function runModule(module: string, create: (options: SandboxOptions) => Promise<Sandbox>) {
  const library = join(await sourceTreeOf('python'), 'Lib');
  const counted = await countedTests(library, module);
  const names = FOLDERS.flatMap((folder) => filesIn(join(library, folder)).map((name) => join(folder, name)));
  const files = Object.fromEntries(names.map((name) => [`/suite/${name}`, () => readFile(join(library, name))]));
  // Debian's library has these, and some tests start a Python that ignores PYTHONPATH.
  const support = names.filter((name) => /^test\/(support\/|__init__)/.test(name));
  const shipped = Object.fromEntries(support.map((name) => [`/usr/lib/python3.11/${name}`, files[`/suite/${name}`]]));
  const sandbox = await create({
    files: { ...files, ...shipped, '/suite/report.py': readFileSync(REPORTER) },
    env: { PYTHONPATH: '/suite' },
  });
  const results = await runTests(counted, async (tests) => {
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

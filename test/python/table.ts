// npm run test:python [-- --failures] [MODULE...] prints how CPython's own tests fare in the sandbox.
// test:numpy and test:pandas do the same for those libraries'.

import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Sandbox } from '../../dist/node.js';
import { installedPackages } from '../../src/cli/optional-packages.ts';
import { filesIn } from '../../wasm/driver/cache.ts';
import { CPYTHON, NUMPY, PANDAS, runModule, type Suite } from './suite.ts';

const MODULES = `json csv re datetime decimal hashlib zlib sqlite3 pathlib subprocess asyncio unittest threading queue
  concurrent_futures multiprocessing_fork`.split(/\s+/);
/** All but those that need a compiler or mypy. */
const NUMPY_PARTS = 'array_api compat core fft lib linalg ma matrixlib polynomial random testing'.split(' ');
/** These test numpy's wrappers of a processor's vector instructions, which our build leaves out. */
const NUMPY_LEFT_OUT = /^core\.simd/;
/** These reach for servers, a display or other libraries. */
const PANDAS_LEFT_OUT = /network|s3|gcs|fsspec|sql|html|xml|user_agent|clipboard|downstream/;
const PANDAS_SAMPLE = 10;

const flag = { type: 'boolean' } as const;
const options = { failures: flag, numpy: flag, pandas: flag };
const { values, positionals } = parseArgs({ allowPositionals: true, options });

/** Such as `core.umath`, for core/tests/test_umath.py. */
async function modulesIn(suite: Suite, library: string): Promise<string[]> {
  const files = filesIn(join(await suite.library(), library)).filter((path) => /(^|\/)test_\w+\.py$/.test(path));
  return files.map((path) => path.replace(/tests\/|\btest_|\.py$/g, '').replaceAll('/', '.'));
}

async function plan(): Promise<[suite: Suite, goal: number, all: string[], moduleOf: (name: string) => string]> {
  if (values.numpy) {
    const all = (await modulesIn(NUMPY, 'numpy')).filter(
      (name) => NUMPY_PARTS.includes(name.split('.')[0]) && !NUMPY_LEFT_OUT.test(name),
    );
    return [NUMPY, 0.97, all, (name) => `numpy.${name.replace('.', '.tests.test_')}`];
  }
  if (!values.pandas) return [CPYTHON, 0.95, MODULES, (name) => `test_${name}`];
  const all = (await modulesIn(PANDAS, 'pandas/tests')).filter((name) => !PANDAS_LEFT_OUT.test(name));
  const sample = all.filter((_, at) => at % PANDAS_SAMPLE === 0);
  return [PANDAS, 0.95, sample, (name) => `pandas.tests.${name.replace(/\w+$/, 'test_$&')}`];
}

const [suite, goal, all, moduleOf] = await plan();
const programs = await installedPackages();
const row = (name: string, counted: number, passed: number) =>
  console.log(`| ${name} | ${counted} | ${passed} | ${((100 * passed) / counted).toFixed(1)}% |`);

console.log('| Module | Counted | Passed | Share |\n| --- | --: | --: | --: |');
const total = { counted: 0, passed: 0 };
for (const name of positionals.length > 0 ? positionals : all) {
  const { counted, failures } = await runModule(suite, moduleOf(name), (options) =>
    Sandbox.create({ ...options, programs }),
  );
  if (counted > 0) row(name, counted, counted - failures.size);
  if (values.failures) for (const [id, why] of failures) console.error(`${id}\n${why.replace(/^/gm, '    ')}`);
  total.counted += counted;
  total.passed += counted - failures.size;
}
row('All', total.counted, total.passed);
if (total.passed < goal * total.counted) process.exitCode = 1;

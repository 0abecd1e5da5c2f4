// npm run test:python [-- --failures] [MODULE...] prints how CPython's own tests fare in the sandbox.

import { parseArgs } from 'node:util';
import { Sandbox } from '../../dist/node.js';
import python from '../../packages/python/dist/index.js';
import { runModule } from './suite.ts';

const MODULES = `json csv re datetime decimal hashlib zlib sqlite3 pathlib subprocess asyncio unittest threading queue
  concurrent_futures multiprocessing_fork`.split(/\s+/);
const GOAL = 0.95;

const { values, positionals } = parseArgs({ allowPositionals: true, options: { failures: { type: 'boolean' } } });
const row = (name: string, counted: number, passed: number) =>
  console.log(`| ${name} | ${counted} | ${passed} | ${((100 * passed) / counted).toFixed(1)}% |`);

console.log('| Module | Counted | Passed | Share |\n| --- | --: | --: | --: |');
const total = { counted: 0, passed: 0 };
for (const name of positionals.length > 0 ? positionals : MODULES) {
  const { counted, failures } = await runModule(`test_${name}`, (options) =>
    Sandbox.create({ ...options, programs: { python } }),
  );
  row(name, counted, counted - failures.size);
  if (values.failures) for (const [id, why] of failures) console.error(`${id}\n${why.replace(/^/gm, '    ')}`);
  total.counted += counted;
  total.passed += counted - failures.size;
}
row('All', total.counted, total.passed);
if (total.passed < GOAL * total.counted) process.exitCode = 1;

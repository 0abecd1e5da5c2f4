/**
 * npm run upstream -- [--failed | --report] [--logs] [SUITE | SUITE/TEST-PREFIX]...
 *
 * Native results are kept for good. --failed runs only what has not yet passed in the sandbox, and --report nothing.
 */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import pLimit from 'p-limit';
import { CACHE, CORES, contentOf, digest } from '../../wasm/driver/cache.ts';
import { sourceTreeOf } from '../../wasm/driver/recipes.ts';
import { type Outcome, onLinux, onOurKernel } from './sides.ts';
import { SUITES, type UpstreamTest } from './suites.ts';

const SKIPPED = 77;
/** Equipment that a test asks for. One that skips itself for any other reason has found a fault, and counts as failed. */
const NOT_IN_A_SANDBOX = /strace|valgrind|gdb|[Pp]erl|Python|different file system|non-root mount point/;
const flag = { type: 'boolean' } as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { failed: flag, report: flag, logs: flag },
});
/** Many tests sleep. */
const limit = pLimit(4 * CORES);

function once<T>(make: () => Promise<T>) {
  let made: Promise<T> | undefined;
  return { get: () => (made ??= make()), made: () => made };
}

/** The last outcome, unless `isStale` says to run again. */
async function kept(key: string, run: () => Promise<Outcome>, isStale: (last: Outcome) => boolean) {
  const path = join(CACHE, 'upstream', `${key}.json`);
  const last: Outcome | undefined = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined;
  if (last && (values.report || !isStale(last))) return last;
  const outcome = await run();
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify(outcome));
  return outcome;
}

const skipReason = ({ log }: Outcome) =>
  log.includes('python missing')
    ? 'needs Python'
    : (/skipped test: (.*)/.exec(log)?.[1].replace(/'.*'|\/\S+/, '...') ?? 'skips itself');

async function runSuite(name: string, prefixes: string[]) {
  const suite = SUITES[name];
  const tests = suite
    .tests(await sourceTreeOf(name))
    .filter((test) => prefixes.some((prefix) => test.name.startsWith(prefix)));
  const [linux, ours] = [once(() => onLinux(name)), once(() => onOurKernel(name))];
  const recorder = contentOf(new URL('harness', import.meta.url).pathname);
  const passed: string[] = [];
  const failed: string[] = [];
  const notRun = new Map<string, string[]>();

  async function judge(test: UpstreamTest) {
    const leaveOut = (reason: string) => notRun.set(reason, [...(notRun.get(reason) ?? []), test.name]);
    if (test.excluded) return leaveOut(test.excluded);
    const key = `${name}/${test.name}`;
    const inputs = digest([test.script, test.replayed && recorder]);
    const native = await kept(
      `${key}.native-${inputs}`,
      async () => (await linux.get()).run(test),
      ({ status }) => status !== 0 && status !== SKIPPED && (!values.failed || status === null),
    );
    if (native.status !== 0) {
      if (values.logs && native.status !== SKIPPED) console.log(`==== natively ${key}\n${native.log.slice(-600)}`);
      return leaveOut(native.status === SKIPPED ? `natively: ${skipReason(native)}` : 'fails natively');
    }
    const isStale = ({ status }: Outcome) => !values.failed || status !== 0;
    const outcome = await kept(key, async () => (await ours.get()).run(test, native.recording), isStale);
    if (outcome.status === SKIPPED && NOT_IN_A_SANDBOX.test(skipReason(outcome))) return leaveOut(skipReason(outcome));
    (outcome.status === 0 ? passed : failed).push(test.name);
    if (values.logs && outcome.status !== 0) console.log(`==== ${key}: ${outcome.status}\n${outcome.log.slice(-1800)}`);
  }

  await Promise.all(tests.map((test) => limit(judge, test)));
  for (const side of [linux, ours]) await (await side.made())?.close();
  console.log(
    `\n${name}: ${passed.length} pass in both\n  ${failed.length} fail only in ours: ${failed.sort().join(' ')}`,
  );
  for (const [reason, names] of [...notRun].sort())
    console.log(
      `  ${names.length} cannot run (${reason}): ${names.sort().slice(0, 12).join(' ')}${names.length > 12 ? ' ...' : ''}`,
    );
  const share = ((100 * passed.length) / (passed.length + failed.length)).toFixed(1);
  return `| ${name} | ${passed.length} | ${failed.length} | ${share}% | ${[...notRun.values()].flat().length} |`;
}

const wanted = new Map<string, string[]>();
for (const argument of positionals.length > 0 ? positionals : Object.keys(SUITES)) {
  const [name, ...rest] = argument.split('/');
  if (!SUITES[name]) throw new Error(`There is no suite named ${name}. There are: ${Object.keys(SUITES).join(' ')}`);
  wanted.set(name, [...(wanted.get(name) ?? []), rest.join('/')]);
}
const rows: string[] = [];
for (const [name, prefixes] of wanted) rows.push(await runSuite(name, prefixes));
console.log(
  ['\n| Suite | Pass in both | Fail only in ours | Share | Cannot run |', '|---|---|---|---|---|', ...rows].join('\n'),
);

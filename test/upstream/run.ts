/**
 * npm run upstream -- [--failed | --report] [--logs] [--sample N] [--jobs N] [SUITE | SUITE/TEST-PREFIX]...
 *
 * Native results are kept for good. --failed runs only what has not yet passed in the sandbox, and --report nothing.
 * --sample takes the first N scripts of each suite in the order of their names' hashes.
 */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import pLimit from 'p-limit';
import { CACHE, CORES, digest } from '../../wasm/driver/cache.ts';
import { sourceTreeOf } from '../../wasm/driver/recipes.ts';
import { isRoot } from '../support/native.ts';
import { type Outcome, onLinux, onOurKernel, SKIPPED } from './sides.ts';
import { SUITES, type UpstreamTest } from './suites.ts';
import { resultsIn, unreported } from './tap.ts';

/** Equipment that a test asks for. One that skips itself for any other reason has found a fault, and counts as failed. */
const NOT_IN_A_SANDBOX =
  /strace|valgrind|gdb|Python|ithreads|dynamic loading|GPG|simple IPC|PERLJSON|different file system|non-root mount point/;
const flag = { type: 'boolean' } as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { failed: flag, report: flag, logs: flag, sample: { type: 'string' }, jobs: { type: 'string' } },
});
/** Many tests sleep. */
const limit = pLimit(Number(values.jobs ?? 4 * CORES));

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
    : (/(?:skipped test:|^1\.\.0 # skip\w*|^SKIP +\S+) (.*)/im.exec(log)?.[1].replace(/'.*'|\/\S+/, '...') ??
      'skips itself');

async function runSuite(name: string, prefixes: string[]) {
  const suite = SUITES[name];
  const tests = suite
    .tests(await sourceTreeOf(name))
    .filter((test) => prefixes.some((prefix) => test.name.startsWith(prefix)))
    .sort((a, b) => (digest(a.name) < digest(b.name) ? -1 : 1))
    .slice(0, Number(values.sample ?? Infinity));
  const [linux, ours] = [once(() => onLinux(name)), once(() => onOurKernel(name, ['perl', ...(suite.packages ?? [])]))];
  const passed: string[] = [];
  const failed: string[] = [];
  const notRun = new Map<string, string[]>();
  const leaveOut = (title: string, reason: string) => notRun.set(reason, [...(notRun.get(reason) ?? []), title]);

  /** Files one result. The sandbox's is asked for only if the native one is a pass. */
  async function count(title: string, native: Outcome, inOurs: () => Promise<Outcome>) {
    if (native.status !== 0)
      return leaveOut(title, native.status === SKIPPED ? `natively: ${skipReason(native)}` : 'fails natively');
    const outcome = await inOurs();
    if (outcome.status === SKIPPED && NOT_IN_A_SANDBOX.test(skipReason(outcome)))
      return leaveOut(title, skipReason(outcome));
    (outcome.status === 0 ? passed : failed).push(title);
    if (values.logs && outcome.status !== 0)
      console.log(`==== ${name}/${title}: ${outcome.status}\n${outcome.log.slice(-1800)}`);
  }

  async function judge(test: UpstreamTest) {
    if (test.excluded) return leaveOut(test.name, test.excluded);
    if (test.user && !isRoot) return leaveOut(test.name, 'natively: needs root');
    const key = `${name}/${test.name}`;
    const native = await kept(
      `${key}.native-${digest(test.script + (test.user ?? ''))}`,
      async () => (await linux.get()).run(test),
      ({ status }) => (status !== 0 && status !== SKIPPED && !suite.tap && !values.failed) || status === null,
    );
    if (values.logs && native.status !== 0 && native.status !== SKIPPED)
      console.log(`==== natively ${key}\n${native.log.slice(-600)}`);
    const isStale = ({ status }: Outcome) => !values.failed || status !== 0;
    const inOurs = once(() => kept(key, async () => (await ours.get()).run(test), isStale));
    const results = suite.tap ? resultsIn(native.log) : undefined;
    if (!results?.size) return count(test.name, results ? unreported(native) : native, inOurs.get);
    const ourResults = once(async () => resultsIn((await inOurs.get()).log));
    for (const [number, result] of results) {
      const ourResult = async () => (await ourResults.get()).get(number) ?? unreported(await inOurs.get());
      await count(`${test.name}#${number}`, result, ourResult);
    }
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

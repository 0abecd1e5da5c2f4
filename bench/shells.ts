/** Times each workload on us and on the others, side by side. Usage: npm run bench -- [--only NAME,...] [WORKLOAD or KIND...] */
import { parseArgs } from 'node:util';
import { type Contender, contenders } from './support/contenders.ts';
import { figure, geometricMean, mediansMs, printTable } from './support/timing.ts';
import { filesFor, type Workload, workloads } from './support/workloads.ts';

/** Absent where the output was wrong. */
type Times = Record<string, number | undefined>;

const RATIOS = [
  ['just-bash', 'worker'],
  ['bashkit', 'inline'],
  ['native', 'worker'],
] as const;

async function measure(workload: Workload, chosen: [string, Contender][]): Promise<Times> {
  const files = filesFor(workload);
  const shells = await Promise.all(chosen.map(([, contender]) => contender(files).catch(() => undefined)));
  const expected = await shells[0]?.run(workload.script);
  const wrong = new Set<number>();
  const checks = shells.map((shell, at) => async (): Promise<void> => {
    if (wrong.has(at)) return;
    if ((await shell?.run(workload.script).catch(() => undefined)) !== expected) wrong.add(at);
  });
  const medians = await mediansMs(checks);
  for (const shell of shells) await shell?.close();
  return Object.fromEntries(chosen.map(([name], at) => [name, wrong.has(at) ? undefined : medians[at]]));
}

const ratio = (times: Times, theirs: string, ours: string): number =>
  (times[theirs] ?? Number.NaN) / (times[ours] ?? Number.NaN);
const showRatio = (value: number): string => (Number.isNaN(value) ? '' : `${figure(value)}x`);

const { values, positionals } = parseArgs({ allowPositionals: true, options: { only: { type: 'string' } } });
const chosen = Object.entries(contenders).filter(
  ([name]) => name === 'native' || (values.only?.split(',').includes(name) ?? true),
);
const isChosen = ({ id, kind, core }: Workload): boolean =>
  positionals.length === 0 || [id, kind, core ? 'core' : 'wider'].some((name) => positionals.includes(name));

const results: [Workload, Times][] = [];
for (const workload of workloads.filter(isChosen)) results.push([workload, await measure(workload, chosen)]);

const meanRow = (label: string, rows: [Workload, Times][]): string[] => [
  `**${label}**`,
  ...chosen.map(() => ''),
  ...RATIOS.map(([theirs, ours]) =>
    showRatio(geometricMean(rows.map(([, times]) => ratio(times, theirs, ours)).filter(Number.isFinite))),
  ),
];
printTable(
  ['Median ms', ...chosen.map(([name]) => name), ...RATIOS.map((pair) => pair.join(' / '))],
  [
    ...results.map(([{ id }, times]) => [
      id,
      ...chosen.map(([name]) => (times[name] === undefined ? 'wrong' : figure(times[name]))),
      ...RATIOS.map(([theirs, ours]) => showRatio(ratio(times, theirs, ours))),
    ]),
    meanRow(
      'Geometric mean, starting set',
      results.filter(([{ core }]) => core),
    ),
    meanRow('Geometric mean, all', results),
  ],
);
if (results.some(([, times]) => ['worker', 'inline'].some((ours) => ours in times && times[ours] === undefined)))
  process.exitCode = 1;

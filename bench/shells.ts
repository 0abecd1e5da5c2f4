/** Times each workload on us and on the others, side by side. Usage: npm run bench -- [--only NAME,...] [WORKLOAD or KIND...] */
import { parseArgs } from 'node:util';
import { type Contender, contenders } from './support/contenders.ts';
import { figure, geometricMean, medianMs, printTable } from './support/timing.ts';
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
  const times: Times = {};
  let expected: string | undefined;
  for (const [name, contender] of chosen) {
    const shell = await contender(files).catch(() => undefined);
    const check = async (): Promise<void> => {
      const output = await shell?.run(workload.script);
      expected ??= output;
      if (output !== expected) throw new Error('wrong output');
    };
    times[name] = await medianMs(check).catch(() => undefined);
    await shell?.close();
  }
  return times;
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

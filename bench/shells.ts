/** Times each workload on us and on the others, side by side. Usage: npm run bench -- [--only NAME,...] [WORKLOAD or KIND...] */
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { parseArgs } from 'node:util';
import type { Request } from './support/contender-process.ts';
import { contenders } from './support/contenders.ts';
import { figure, geometricMean, printTable, sampledMediansMs, type Turn } from './support/timing.ts';
import { type Workload, workloads } from './support/workloads.ts';

/** Absent where the output was wrong. */
type Times = Record<string, number | undefined>;

const RATIOS = [
  ['just-bash', 'worker'],
  ['bashkit', 'inline'],
  ['native', 'worker'],
] as const;

async function ask<Answer>(child: ChildProcess, request: Request): Promise<Answer | null> {
  child.send(request);
  return (await once(child, 'message'))[0];
}

async function measure(workload: Workload, chosen: [string, ChildProcess][]): Promise<Times> {
  const outputs: (string | null)[] = [];
  for (const [, child] of chosen) outputs.push(await ask<string>(child, ['open', workload]));
  const [expected] = outputs;
  if (expected === null) throw new Error(`native bash could not run ${workload.id}`);
  const isRight = outputs.map((output) => output === expected);
  const samplers = chosen.map(([, child], at) => async (turn: Turn): Promise<number[]> => {
    const times = isRight[at] ? await ask<number[]>(child, ['turn', turn, expected]) : null;
    isRight[at] = times !== null;
    return times ?? [];
  });
  const medians = await sampledMediansMs(samplers);
  return Object.fromEntries(chosen.map(([name], at) => [name, isRight[at] ? medians[at] : undefined]));
}

const ratio = (times: Times, theirs: string, ours: string): number =>
  (times[theirs] ?? Number.NaN) / (times[ours] ?? Number.NaN);
const showRatio = (value: number): string => (Number.isNaN(value) ? '' : `${figure(value)}x`);

const { values, positionals } = parseArgs({ allowPositionals: true, options: { only: { type: 'string' } } });
const chosen = Object.keys(contenders)
  .filter((name) => name === 'native' || (values.only?.split(',').includes(name) ?? true))
  .map((name): [string, ChildProcess] => [
    name,
    fork(new URL('support/contender-process.ts', import.meta.url), [name]),
  ]);
const isChosen = ({ id, kind, core }: Workload): boolean =>
  positionals.length === 0 || [id, kind, core ? 'core' : 'wider'].some((name) => positionals.includes(name));

const results: [Workload, Times][] = [];
for (const workload of workloads.filter(isChosen)) results.push([workload, await measure(workload, chosen)]);
for (const [, child] of chosen) child.disconnect();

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

/** Times the starting workloads and the other interfaces in Chromium, through its worker, and in workerd. */
import { type Engine, startEngine } from '../test/support/engines.ts';
import { contenders } from './support/contenders.ts';
import { figure, printTable } from './support/timing.ts';
import { logs, workloads } from './support/workloads.ts';

const ENGINES = ['chromium', 'workerd'] as const;

async function measure(engine: Engine): Promise<Record<string, string>> {
  const native = await contenders.native(logs);
  const results: Record<string, string> = {};
  for (const { id, script } of workloads.filter(({ core }) => core)) {
    const [time, stdout] = (await engine.call('exec', script)) as [number, string];
    results[id] = stdout === (await native.run(script)) ? figure(time) : 'wrong';
  }
  for (const [name, time] of Object.entries((await engine.call('interfaces')) as Record<string, number>))
    results[name] = figure(time);
  const [alive, time] = (await engine.call('manyProcesses', 500)) as [number, number];
  results['500 processes at once'] = alive === 500 ? figure(time) : `only ${alive}`;
  await Promise.all([native.close(), engine.close()]);
  return results;
}

const columns: Record<string, string>[] = [];
for (const name of ENGINES)
  columns.push(await measure(await startEngine(name, new URL('support/in-engine.ts', import.meta.url))));
printTable(
  ['Median ms', ...ENGINES],
  Object.keys(columns[0]).map((row) => [row, ...columns.map((column) => column[row])]),
);

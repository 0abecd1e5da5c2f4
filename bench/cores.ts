/** Times scripts that have work for several cores, in a Runtime with one slot and with all, beside native bash. */
import { availableParallelism } from 'node:os';
import { Runtime } from 'hermitsh';
import { contenders } from './support/contenders.ts';
import { figure, mediansMs, printTable } from './support/timing.ts';
import { logs } from './support/workloads.ts';

const COUNT = `awk '{ gsub(/[0-9]+/, "N"); n += length } END { print n }'`;
const SCRIPTS: Readonly<Record<string, string>> = {
  'Four `gzip` jobs with `&`': 'for i in 1 2 3 4; do gzip -nc big.log > $i.gz & done; wait; cat ?.gz | wc -c',
  'Four `awk` jobs under `xargs -P4`': `yes big.log | head -n 4 | xargs -P4 -n1 ${COUNT}`,
  'Two loops of bash': 'for j in 1 2; do (for ((i = 0; i < 100000; i++)); do s=$((s + i)); done; echo $s) & done; wait',
  'sed, awk and gzip in a pipeline': `sed -E 's/^([0-9.]+) (.*)/\\2 \\1/' big.log | awk '{ gsub(/0/, "o") } 1' | gzip -n | wc -c`,
};

const native = await contenders.native(logs);
const sandboxes = await Promise.all(
  [1, availableParallelism()].map((slots: number) => new Runtime({ slots }).create({ files: logs })),
);
const rows: string[][] = [];
for (const [name, script] of Object.entries(SCRIPTS)) {
  const expected = await native.run(script);
  const ours = sandboxes.map((sandbox) => async (): Promise<void> => {
    if ((await sandbox.exec(script)).stdout !== expected) throw new Error(`wrong output: ${name}`);
  });
  const natives = [`taskset -pc 0 $$ > /dev/null; ${script}`, script].map((one: string) => () => native.run(one));
  const [one, all, nativeOne, nativeAll] = await mediansMs([...ours, ...natives], 2000);
  rows.push([name, figure(one), figure(all), `${figure(one / all)}x`, `${figure(nativeOne / nativeAll)}x`]);
}
native.close();
printTable(['Median ms', 'One slot', `${availableParallelism()} slots`, 'Gain', "Native's gain over one core"], rows);

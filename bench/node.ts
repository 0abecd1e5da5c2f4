/** Times node, warm, against just-bash's JavaScript command. Needs `npm run build:packages node`. */
import { Sandbox } from 'hermitsh';
import { Bash } from 'just-bash';
import { installedPackages } from '../src/cli/optional-packages.ts';
import { figure, medianMs, printTable } from './support/timing.ts';

const WORKLOADS: readonly (readonly [name: string, source: string, output: string])[] = [
  ['node -e 1', '1', ''],
  ['print a line', 'console.log("hi")', 'hi\n'],
  [
    'write and read a file',
    'const f = require("fs"); f.writeFileSync("/tmp/a", "b"); console.log(f.readFileSync("/tmp/a", "utf8"))',
    'b\n',
  ],
  ['a million turns', 'let t = 0; for (let i = 0; i < 1e6; i++) t += (i & 1023) % 7; console.log(t)', '2995115\n'],
];

await using sandbox = await Sandbox.create({ programs: await installedPackages() });
const shells = { 'node -e': sandbox, 'js-exec -c': new Bash({ javascript: true }) };

const rows: string[][] = [];
for (const [name, source, output] of WORKLOADS) {
  const times: number[] = [];
  for (const [command, shell] of Object.entries(shells)) {
    const run = async (): Promise<void> => {
      const result = await shell.exec(`${command} '${source}'`);
      if (result.stdout !== output || result.exitCode !== 0) throw new Error(`${name} gave ${JSON.stringify(result)}`);
    };
    times.push(await medianMs(run, 1500));
  }
  rows.push([name, ...times.map((ms: number): string => figure(ms)), `${figure(times[1] / times[0])}x`]);
}
printTable(['Workload', 'hermitsh, ms', 'just-bash, ms', 'Lead'], rows);

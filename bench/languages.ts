/** Times the optional languages, warm, against just-bash's. Needs `npm run build:packages`. */
import { Sandbox } from 'hermitsh';
import { Bash } from 'just-bash';
import { installedPackages } from '../src/cli/optional-packages.ts';
import { figure, medianMs, printTable } from './support/timing.ts';

const python = (source: string): string => `python3 -c '${source}'`;

/** A name, our script, its output, and just-bash's script where that differs. */
type Workload = readonly [name: string, script: string, output: string, theirs?: string];

const node = (name: string, source: string, output: string): Workload => [
  `node: ${name}`,
  `node -e '${source}'`,
  output,
  `js-exec -c '${source}'`,
];

const WORKLOADS: readonly Workload[] = [
  ['python3: print(1)', python('print(1)'), '1\n'],
  ['python3: import json, re, csv', python('import json, re, csv; print(json.dumps([1]))'), '[1]\n'],
  ['python3: a million turns', python('print(sum(i * i % 7 for i in range(10 ** 6)))'), '1999998\n'],
  ['sqlite3: select 1', "sqlite3 :memory: 'select 1'", '1\n'],
  node('1', '1', ''),
  node('print a line', 'console.log("hi")', 'hi\n'),
  node(
    'write and read a file',
    'const f = require("fs"); f.writeFileSync("/tmp/a", "b"); console.log(f.readFileSync("/tmp/a", "utf8"))',
    'b\n',
  ),
  node('a million turns', 'let t = 0; for (let i = 0; i < 1e6; i++) t += (i & 1023) % 7; console.log(t)', '2995115\n'),
];

await using sandbox = await Sandbox.create({ programs: await installedPackages() });
const justBash = new Bash({ python: true, javascript: true });

function time(
  shell: { exec(script: string): Promise<{ stdout: string; exitCode: number }> },
  script: string,
  output: string,
): Promise<number> {
  return medianMs(async (): Promise<void> => {
    const result = await shell.exec(script);
    if (result.stdout !== output || result.exitCode !== 0) throw new Error(`${script} gave ${JSON.stringify(result)}`);
  }, 1500);
}

const rows: string[][] = [];
for (const [name, script, output, theirs = script] of WORKLOADS) {
  const [ourMs, theirMs] = [await time(sandbox, script, output), await time(justBash, theirs, output)];
  rows.push([name, figure(ourMs), figure(theirMs), `${figure(theirMs / ourMs)}x`]);
}
printTable(['Workload', 'hermitsh, ms', 'just-bash, ms', 'Lead'], rows);

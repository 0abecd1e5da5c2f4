/** Times the first hundred calls of a new process, for each shell in turn, and the first request to a new isolate. */
import { execFileSync } from 'node:child_process';
import { startWorkerd } from '../test/support/workerd.ts';
import { figure, median, printTable, timeOnce } from './support/timing.ts';
import { logs } from './support/workloads.ts';

const ROUNDS = Number(process.env.ROUNDS ?? 9);
const SCRIPT = "grep 404 small.log | cut -d' ' -f1 | sed s/1/x/ | sort | awk '{ n++ } END { print n }'";
const OUTPUT = '10\n';
const FILES = JSON.stringify({ '/home/user/small.log': logs['small.log'] });

const ours = (options: string): string => `const { Runtime } = await import('hermitsh');
  const sandbox = await new Runtime(${options}).create({ files: ${FILES} });
  const run = (script) => sandbox.exec(script);`;

/** Each is source that defines `run`. */
const SHELLS = {
  worker: ours(''),
  inline: ours('{ workers: false }'),
  'just-bash': `const { Bash } = await import('just-bash');
    const bash = new Bash({ files: ${FILES}, cwd: '/home/user' });
    const run = (script) => bash.exec(script);`,
  bashkit: `const { Bash, initBashkit } = await import('@everruns/bashkit-wasm');
    const wasm = new URL(import.meta.resolve('@everruns/bashkit-wasm/bashkit_wasm_bg.wasm'));
    await initBashkit(process.getBuiltinModule('fs').readFileSync(wasm));
    const bash = new Bash({ files: ${FILES}, cwd: '/home/user' });
    const run = (script) => bash.execute(script);`,
};

const node = (source: string): string =>
  execFileSync(process.execPath, ['--input-type=module', '-e', source], { encoding: 'utf8' });

/** When each call ended, in milliseconds since the process's first line. */
const callsIn = (shell: string, count: number): number[] =>
  JSON.parse(
    node(`const start = performance.now(), ends = [];
      ${shell}
      while (ends.length < ${count}) {
        if ((await run(${JSON.stringify(SCRIPT)})).stdout !== ${JSON.stringify(OUTPUT)}) throw new Error('wrong output');
        ends.push(performance.now() - start);
      }
      console.log(JSON.stringify(ends));`),
  );

async function inNode(shell: string): Promise<Record<string, number>> {
  const ends = callsIn(shell, 1000);
  return {
    'The first result, from the import on': ends[0],
    "A whole process for one call, less Node's own":
      (await timeOnce(() => callsIn(shell, 1))) - (await timeOnce(() => node(''))),
    'Calls 2 to 10, in all': ends[9] - ends[0],
    'Calls 2 to 100, in all': ends[99] - ends[0],
    'Calls 902 to 1,000, in all': ends[999] - ends[900],
  };
}

/** workerd has compiled the modules before it listens, as Cloudflare does when a Worker is uploaded. */
async function inWorkerd(): Promise<Record<string, number>> {
  const workerd = await startWorkerd(`import { Sandbox } from 'hermitsh';
    ${['grep', 'sed', 'gawk'].map((name) => `import ${name} from 'hermitsh/programs/${name}';`).join('\n')}
    export default {
      async fetch() {
        await using sandbox = await Sandbox.create({ files: ${FILES}, programs: { grep, sed, gawk } });
        return new Response((await sandbox.exec(${JSON.stringify(SCRIPT)})).stdout);
      },
    };`);
  const times: number[] = [];
  const request = async (): Promise<void> => {
    if ((await (await fetch(workerd.url)).text()) !== OUTPUT) throw new Error(`wrong output\n${workerd.log()}`);
  };
  try {
    while (times.length < 10) times.push(await timeOnce(request));
  } finally {
    await workerd.close();
  }
  return {
    'The first request': times[0],
    'Requests 2 to 10, in all': times.slice(1).reduce((sum, time) => sum + time),
  };
}

async function printMedians(columns: Record<string, () => Promise<Record<string, number>>>): Promise<void> {
  const samples = Object.values(columns).map((measure) => ({ measure, rounds: [] as Record<string, number>[] }));
  for (let round = 0; round < ROUNDS; round++) for (const { measure, rounds } of samples) rounds.push(await measure());
  printTable(
    ['Median ms', ...Object.keys(columns)],
    Object.keys(samples[0].rounds[0]).map((row) => [
      row,
      ...samples.map(({ rounds }) => figure(median(rounds.map((times) => times[row])))),
    ]),
  );
}

await printMedians(Object.fromEntries(Object.entries(SHELLS).map(([name, shell]) => [name, () => inNode(shell)])));
await printMedians({ workerd: inWorkerd });

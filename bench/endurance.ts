/** Measures how the runtime stops, recovers and grows. Each measure has a process of its own, so that its memory is its own. */
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Worker } from 'node:worker_threads';
import { Runtime, Sandbox } from 'hermitsh';
import { type Measures, megabytes, peakMemory, report } from './support/report.ts';
import { figure, timeOnce } from './support/timing.ts';

const SPINNERS = [
  'while :; do :; done',
  "awk 'BEGIN { for (;;); }'",
  "echo | sed ':a;ba'",
  "printf '%0400d\\n' 0 | grep -E '(0*)(0*)(0*)(0*)\\4\\3\\2\\1\\b1?$'; cat /dev/zero > /dev/null",
  ':() { : | : & }; :; while :; do :; done',
  'awk \'BEGIN { s = sprintf("%16000000s", ""); for (;;) index(s, "x") }\'',
];
const NO_LIMITS = { fsBytes: Infinity, files: Infinity };

async function slowestKill(): Promise<string> {
  await using sandbox = await Sandbox.create();
  const times: number[] = [];
  for (const script of SPINNERS) {
    const controller = new AbortController();
    const running = sandbox.exec(script, { signal: controller.signal }).catch(() => {});
    await sleep(500);
    controller.abort();
    times.push(await timeOnce(() => running));
  }
  return `${figure(Math.max(...times))} ms`;
}

/** Memory after each quarter of the rounds. */
async function memoryOver(rounds: number, round: () => Promise<unknown>): Promise<string> {
  const samples: string[] = [];
  for (let done = 1; done <= rounds; done++) {
    await round();
    if (done % (rounds / 4) === 0) samples.push(megabytes(process.memoryUsage.rss()));
  }
  return samples.join(', ');
}

async function usedSandbox(): Promise<Sandbox> {
  const sandbox = await Sandbox.create({ files: { f: 'text' } });
  await sandbox.exec('cat f > g');
  return sandbox;
}

async function killWorkers(kills: number): Promise<string> {
  let worker: Worker | undefined;
  process.on('worker', (started: Worker) => {
    worker = started;
  });
  const sandbox = await new Runtime({ slots: 1 }).create();
  const acknowledged: number[] = [];
  for (let killed = 0, next = 0; killed < kills; killed++) {
    await sandbox.fs.access('/');
    setTimeout(() => worker?.terminate(), Math.random() * 30);
    for (let alive = true; alive; next++) {
      const write = next % 2 ? sandbox.exec(`echo ${next} >> log`) : sandbox.fs.appendFile('log', `${next}\n`);
      alive = await write.then(
        () => acknowledged.push(next) > 0,
        () => false,
      );
    }
  }
  const found = new Set((await sandbox.fs.readFile('log', 'utf8')).split('\n').map(Number));
  return `${acknowledged.filter((number) => !found.has(number)).length} of ${acknowledged.length} acknowledged writes lost`;
}

async function growth(scripts: readonly string[]): Promise<string> {
  const results: string[] = [];
  for (const script of scripts) {
    await using sandbox = await Sandbox.create({ limits: NO_LIMITS });
    let time = 0;
    const peak = await peakMemory(async () => {
      time = await timeOnce(() => sandbox.exec(script));
    });
    results.push(`${figure(time)} ms and ${megabytes(peak)}`);
  }
  return results.join('; ');
}

const measures: Measures = {
  'slowest kill of six runaways': slowestKill,
  'memory over 100,000 `exec` calls': async () => {
    const sandbox = await Sandbox.create();
    return memoryOver(100_000, () => sandbox.exec('echo hi > f; cat f'));
  },
  'memory over 10,000 rounds of create, use and dispose': () =>
    memoryOver(10_000, async () => (await usedSandbox()).dispose()),
  'memory for 1,000 idle sandboxes, each used once': async () => {
    await usedSandbox();
    const before = process.memoryUsage.rss();
    for (let made = 0; made < 1000; made++) await usedSandbox();
    return megabytes(process.memoryUsage.rss() - before);
  },
  'writing and reading a file of 100 MB; of 1 GB': () =>
    growth(['100M', '1G'].map((size) => `yes | head -c ${size} > f; wc -l f`)),
  'making and listing 10,000 files in a folder; 100,000': () =>
    growth([10_000, 100_000].map((count) => `seq ${count} | xargs touch; ls -l | wc -l`)),
  '1,000 workers killed at random moments': () => killWorkers(1000),
};

const only = process.env.MEASURE;
const apart = (name: string) => async (): Promise<string> =>
  execFileSync(process.execPath, [...process.execArgv, process.argv[1]], {
    env: { ...process.env, MEASURE: name },
    encoding: 'utf8',
  }).trim();
if (only) console.log(await measures[only]());
else await report(Object.fromEntries(Object.keys(measures).map((name) => [name, apart(name)])));

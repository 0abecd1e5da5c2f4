/** Memory and the time to answer, for 10,000 sandboxes with sessions behind `hermitsh serve --data`. */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Served, serve } from './support/serve.ts';
import { figure, median, printTable, timeOnce } from './support/timing.ts';

const SANDBOXES = Number(process.argv[2] ?? 10_000);
const CLIENTS = 8;
const SAMPLES = 200;

const residentMB = ({ pid }: Served): number =>
  (Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)], { encoding: 'utf8' })) * 1024) / 1e6;

/** Returns the most memory that the server was seen to have. */
async function fill(server: Served): Promise<number> {
  let [next, most] = [0, 0];
  const client = async (): Promise<void> => {
    for (let number = next++; number < SANDBOXES; number = next++) {
      await server.send('PUT', `/s${number}`, {});
      await server.send('POST', `/s${number}/exec`, { script: `cd /tmp; x=${number}; echo $x > f`, session: 's' });
      if (number % 100 === 0) most = Math.max(most, residentMB(server));
    }
  };
  await Promise.all(Array.from({ length: CLIENTS }, client));
  return Math.max(most, residentMB(server));
}

/** Asks sandboxes of the first half, which have left memory. */
async function answerTimes(server: Served): Promise<number[]> {
  const times: number[] = [];
  for (let sample = 0; sample < SAMPLES; sample++) {
    const number = Math.floor((sample * SANDBOXES) / 2 / SAMPLES);
    const ask = async (): Promise<void> => {
      const answer = await server.send('POST', `/s${number}/exec`, { script: 'echo $x $(< f)', session: 's' });
      if (JSON.parse(answer).stdout !== `${number} ${number}\n`) throw new Error(`wrong answer: ${answer}`);
    };
    times.push(await timeOnce(ask));
  }
  return times.sort((a, b) => a - b);
}

const data = mkdtempSync(join(tmpdir(), 'bench-data-'));
let server = await serve('--data', data);
try {
  const peakMB = await fill(server);
  await server.kill();
  const restartMs = await timeOnce(async () => {
    server = await serve('--data', data);
  });
  const times = await answerTimes(server);
  const bytes = readdirSync(data).reduce(
    (sum, file) => sum + (statSync(join(data, file), { throwIfNoEntry: false })?.size ?? 0),
    0,
  );
  const rows: [string, number][] = [
    ['Resident at most, MB', Math.max(peakMB, residentMB(server))],
    ['Restart after `kill -9`, ms', restartMs],
    ['An idle one answers, median ms', median(times)],
    ['An idle one answers, p95 ms', times[Math.floor(SAMPLES * 0.95)]],
    ['On disk for each, KB', bytes / SANDBOXES / 1000],
  ];
  printTable(
    [`${SANDBOXES.toLocaleString('en')} sandboxes with sessions`, 'Figure'],
    rows.map(([name, value]) => [name, figure(value)]),
  );
} finally {
  await server.kill();
  rmSync(data, { recursive: true });
}

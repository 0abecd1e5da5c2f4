/** Requests a second for 200 sandboxes behind `hermitsh serve`, on loopback. The client shares the machine. */
import { serve } from './support/serve.ts';
import { figure, median, printTable, timeOnce } from './support/timing.ts';

const SANDBOXES = 200;
const WARM_UP_MS = 2000;
const MEASURE_MS = 4000;
const SCRIPTS = ['echo hi', 'echo x >> log; sort log | uniq | sed s/x/hi/'];

const { send, kill } = await serve();

/** Each client sends its next request, to the next sandbox, once it has its answer. */
async function load(script: string, clients: number, milliseconds: number): Promise<string[]> {
  const times: number[] = [];
  let next = 0;
  const one = async (): Promise<void> => {
    const answer = await send('POST', `/s${next++ % SANDBOXES}/exec`, { script });
    if (JSON.parse(answer).stdout !== 'hi\n') throw new Error(`wrong answer: ${answer}`);
  };
  const end = performance.now() + milliseconds;
  const client = async (): Promise<void> => {
    while (performance.now() < end) times.push(await timeOnce(one));
  };
  const elapsed = await timeOnce(() => Promise.all(Array.from({ length: clients }, client)));
  const p99 = times.toSorted((a, b) => a - b)[Math.floor(times.length * 0.99)];
  return [(times.length / elapsed) * 1000, median(times), p99].map(figure);
}

try {
  for (let number = 0; number < SANDBOXES; number++) await send('PUT', `/s${number}`, {});
  const rows: string[][] = [];
  for (const script of SCRIPTS) {
    await load(script, 16, WARM_UP_MS);
    for (const clients of [16, SANDBOXES])
      rows.push([
        `\`${script.replaceAll('|', '\\|')}\``,
        String(clients),
        ...(await load(script, clients, MEASURE_MS)),
      ]);
  }
  printTable(['Script', 'Clients', 'Requests a second', 'Median ms', 'p99 ms'], rows);
} finally {
  await kill();
}

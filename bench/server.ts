/** Requests a second for 200 sandboxes behind `hermitsh serve`, on loopback. The client shares the machine. */
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Agent, type IncomingMessage, request } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { figure, median, printTable, timeOnce } from './support/timing.ts';

const SANDBOXES = 200;
const WARM_UP_MS = 2000;
const MEASURE_MS = 4000;
const SCRIPTS = ['echo hi', 'echo x >> log; sort log | uniq | sed s/x/hi/'];

const token = randomUUID();
const server = spawn(process.execPath, ['dist/cli.js', 'serve', '--port', '0'], {
  env: { HERMITSH_TOKEN: token },
  stdio: ['ignore', 'pipe', 'inherit'],
});
const [line] = await once(createInterface(server.stdout), 'line');
const url = `${line.split(' ').at(-1)}/sandboxes`;
const agent = new Agent({ keepAlive: true });

async function send(method: string, path: string, body: object): Promise<string> {
  const sent = request(url + path, { method, agent, headers: { authorization: `Bearer ${token}` } });
  const [response] = await once(sent.end(JSON.stringify(body)), 'response');
  return text(response as IncomingMessage);
}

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
  agent.destroy();
  server.kill();
}

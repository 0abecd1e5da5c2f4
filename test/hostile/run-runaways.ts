/** Runs every runaway beside a neighbour in the same slot, and prints what came of each. */
import { Runtime } from 'hermitsh';
import { RUNAWAYS } from './runaways.ts';

const runtime = new Runtime({ slots: 1, workers: process.argv[2] === 'true' });
const limits = { memoryBytes: 64 << 20, fsBytes: 16 << 20, files: 2000, processes: 128, outputBytes: 1 << 20 };
const neighbour = await (await runtime.create()).session('steady');
await neighbour.exec('count=0; awk 1; sed 1q; grep -q x; jq -n empty; bc', { stdin: '' });

const outcomes = [];
for (const [script, ending] of RUNAWAYS) {
  await using sandbox = await runtime.create({ limits, files: { keep: 'earlier' } });
  const timeoutMs = ending.source.includes('TIMEOUT') ? 400 : 60_000;
  const [ended, beside] = await Promise.all([
    sandbox.exec(script, { timeoutMs }).then(
      ({ exitCode, stderr }) => `exit ${exitCode}: ${stderr.slice(0, 300)}`,
      ({ code, message }) => `${code}: ${message}`,
    ),
    neighbour.exec('sleep .1; echo $((++count))'),
  ]);
  const after = await sandbox.exec('cat keep; set -- /proc/[0-9]*; echo " $#"');
  outcomes.push({ ended, neighbour: Number(beside.stdout), after: after.stdout });
}
console.log(JSON.stringify({ outcomes, peakMegabytes: process.resourceUsage().maxRSS >> 10 }));

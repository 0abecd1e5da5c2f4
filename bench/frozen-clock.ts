// How much CPU time workerd spends before a timeout fires, under the frozen clock of Cloudflare's network.

import { readFileSync } from 'node:fs';
import { startWorkerd } from '../test/support/workerd.ts';

const TIMEOUT_MS = 400;
const SCRIPTS = [
  'while :; do :; done',
  'while :; do x=$(echo a); done',
  'while :; do echo a | cat; done >/dev/null',
  'while :; do echo a >f; read x <f; done',
  'while :; do ls -l /usr/bin; done >/dev/null',
  'seq 50000 >n; while :; do sort -r n; done >/dev/null',
  'cat /dev/zero | cat >/dev/null',
  'yes | sed s/y/n/ >/dev/null',
  'awk "BEGIN { for (;;) x++ }"',
  'jq -n "last(range(1e12))"',
  'yes | tr y n >/dev/null',
  'base64 /dev/zero >/dev/null',
  'md5sum /dev/zero',
  'sha256sum /dev/zero',
  'cksum /dev/zero',
  'wc /dev/zero',
  'x=$(seq 99999); while :; do y=$x; done',
  'while :; do factor 1000000016000000063; done >/dev/null',
];

const workerd = await startWorkerd(new URL('../test/portable/frozen-worker.ts', import.meta.url));
const cpuMs = (): number => Number.parseInt(readFileSync(`/proc/${workerd.pid}/schedstat`, 'utf8'), 10) / 1e6;

async function lateness(script: string): Promise<number> {
  const before = cpuMs();
  const body = JSON.stringify({ script, timeoutMs: TIMEOUT_MS });
  const { code } = await (await fetch(`${workerd.url}more`, { method: 'POST', body })).json();
  if (code !== 'TIMEOUT') throw new Error(`${script} did not time out`);
  return (cpuMs() - before) / TIMEOUT_MS;
}

try {
  for (const script of SCRIPTS) console.log(`${(await lateness(script)).toFixed(1).padStart(5)}  ${script}`);
} finally {
  await workerd.close();
}

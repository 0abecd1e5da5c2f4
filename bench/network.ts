import { readFileSync } from 'node:fs';
import { Sandbox } from 'hermitsh';
import { figure, medianMs, printTable } from './support/timing.ts';

const LARGE = new Uint8Array(32 << 20);
const SMALL = 'hello\n';

const fetch = (url: string): Response => new Response(url.endsWith('/large') ? LARGE : SMALL);
const sources = Array.from({ length: 1000 }, (_, n): [string, string] => [
  `repo/${n % 30}/${n}.txt`,
  `${n}\n`.repeat(500),
]);

await using sandbox = await Sandbox.create({
  files: { 'www/small': SMALL, 'www/large': LARGE, ...Object.fromEntries(sources) },
  env: { GIT_AUTHOR_NAME: 'A', GIT_COMMITTER_NAME: 'A', EMAIL: 'a@example.com' },
  network: { allow: ['https://mock.test'], fetch },
});
const opened = new Promise((resolve) => sandbox.onPortOpen(resolve));
await sandbox.spawn('mini_httpd', ['-D', '-p', '80', '-d', 'www']);
await opened;

const script = (text: string) => async (): Promise<void> => {
  const { exitCode, stderr } = await sandbox.exec(text);
  if (exitCode !== 0) throw new Error(`${text}: ${stderr}`);
};
const download = (path: string) => async (): Promise<unknown> => (await sandbox.fetch(80, path)).arrayBuffer();

const measures = {
  'sandbox.fetch from mini_httpd, 6 bytes': download('/small'),
  'sandbox.fetch from mini_httpd, 32 MiB': download('/large'),
  'curl from mini_httpd, 32 MiB': script('curl -sS -o /dev/null localhost/large'),
  'curl through the gateway to a mock, 6 bytes': script('curl -sS https://mock.test/small'),
  'curl through the gateway to a mock, 32 MiB': script('curl -sS -o /dev/null https://mock.test/large'),
  'git init, add and commit, 1,000 files': script('cd repo; rm -rf .git; git init -q; git add .; git commit -qm all'),
  'git status, 1,000 files': script('git -C repo status'),
};

const times: string[][] = [];
for (const [name, run] of Object.entries(measures)) times.push([name, figure(await medianMs(run))]);
printTable(['Network and git', 'Median ms'], times);

const sizeOf = (file: string): number => readFileSync(new URL(`../dist/programs/${file}`, import.meta.url)).length;
const programs = ['curl/curl.wasm', 'git/git.wasm', 'mini-httpd/mini_httpd.wasm', 'netcat/nc.wasm'];
printTable(
  ['Program', 'KB'],
  programs.map((file) => [file, figure(sizeOf(file) / 1000)]),
);

// What the packed package costs to install and to fetch. Run `npm run build` first.

import { lstatSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { installTarball, newProject } from '../test/package/consumer.ts';
import { launchChromium } from '../test/support/browsers.ts';
import { serveFolder } from '../test/support/static-server.ts';
import { printTable } from './support/timing.ts';

const MB = 1e6;

const sum = (sizes: readonly number[]): number => sizes.reduce((total, size) => total + size, 0);

function bytesUnder(folder: string): number {
  const entries = readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((path) =>
    lstatSync(join(folder, path)),
  );
  return sum(entries.filter((entry) => entry.isFile()).map(({ size }) => size));
}

/** For each script, the gzipped size of all that a fresh page fetches to run it. */
async function fetchedFor(dist: string, scripts: readonly string[]): Promise<number[]> {
  const browser = await launchChromium();
  const sizes: number[] = [];
  for (const script of scripts) {
    const server = await serveFolder(dist, { pages: { '/index.html': '<link rel="icon" href="data:,">' } });
    const page = await browser.newPage();
    await page.goto(server.url);
    const result = await page.evaluate(
      `import('/browser.js').then(async ({ Sandbox }) => (await Sandbox.create()).exec(${JSON.stringify(script)}))`,
    );
    if ((result as { stdout: string }).stdout !== 'hi\n') throw new Error(`${script} gave ${JSON.stringify(result)}`);
    const files = server.requests.filter((path) => path !== '/index.html');
    sizes.push(sum(files.map((path) => gzipSync(readFileSync(join(dist, path))).length)));
    await server.close();
  }
  await browser.close();
  return sizes;
}

const project = newProject();
await installTarball(project);
const installed = bytesUnder(join(project, 'node_modules'));
const [first, five] = await fetchedFor(join(project, 'node_modules/hermitsh/dist'), [
  'echo hi',
  'echo hi | cat | grep h | sed 1q | awk 1',
]);
rmSync(project, { recursive: true });

printTable(
  ['What', 'MB'],
  Object.entries({
    'Installed, with dependencies': installed,
    'Fetched before the first `echo`, gzipped': first,
    'Fetched for bash, coreutils, grep, sed and awk, gzipped': five,
  }).map(([what, bytes]) => [what, (bytes / MB).toFixed(2)]),
);

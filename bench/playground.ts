// What the playground costs to download, and how soon a visit has a prompt. Run `npm run build:playground` first.

import { readdirSync, readFileSync, statSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { launchChromium } from '../test/support/browsers.ts';
import { serveSlowly } from './support/slow-site.ts';
import { figure, median, printTable } from './support/timing.ts';

const SITE = 'playground/dist';
const LINK = { bitsPerSecond: 10e6, roundTripMs: 40 };
const ROUNDS = 3;

const files = ['index.html', ...readdirSync(`${SITE}/assets`).map((name: string): string => `assets/${name}`)];
const sent = (name: string): number =>
  name.endsWith('.bin') ? statSync(`${SITE}/${name}`).size : gzipSync(readFileSync(`${SITE}/${name}`)).length;
const total = (pattern: RegExp): number =>
  files.reduce((sum: number, name: string): number => sum + (pattern.test(name) ? sent(name) : 0), 0);

const sizes: [string, number][] = [
  ['The page and bash, gzipped', total(/^index|^assets\/(page|bash)-/)],
  ['All that is stored for offline use, gzipped', total(/./)],
  ['The single file', statSync(`${SITE}/hermitsh.html`).size],
];
printTable(
  ['Playground', 'MB'],
  sizes.map(([label, bytes]): string[] => [label, (bytes / 1e6).toFixed(2)]),
);

/** Notes when the terminal first draws a prompt, counted from the start of the navigation. */
const WATCH = `globalThis.prompted = new Promise((resolve) => new MutationObserver((_, observer) => {
  if (!/~\\s\\$/.test(document.querySelector('.xterm-rows')?.textContent)) return;
  observer.disconnect();
  resolve(performance.now());
}).observe(document, { childList: true, subtree: true }))`;

const server = await serveSlowly(SITE, LINK);
const browser = await launchChromium();
const [first, later]: number[][] = [[], []];
for (let round = 0; round < ROUNDS; round++) {
  const context = await browser.newContext();
  await context.addInitScript(WATCH);
  for (const times of [first, later]) {
    const page = await context.newPage();
    server.isSlow = true;
    await page.goto(server.url, { waitUntil: 'commit' });
    times.push(await page.evaluate<number>('prompted'));
    // Storing the rest is not what is measured.
    server.isSlow = false;
    await page.waitForSelector('#offline.good', { timeout: 120_000 });
    await page.close();
  }
  await context.close();
}
await browser.close();
server.close();
printTable(
  ['To a prompt in Chromium, at 10 Mbit/s and 40 ms', 'ms', 'Goal'],
  [
    ['A first visit', figure(median(first)), '1500'],
    ['A return visit', figure(median(later)), '300'],
  ],
);

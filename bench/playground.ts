// What the playground costs to download, and how soon a visit has a prompt. Run `npm run build:playground` first.

import { readdirSync, readFileSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { launchChromium } from '../test/support/browsers.ts';
import { serveSlowly } from './support/slow-site.ts';
import { figure, median, printTable } from './support/timing.ts';

const SITE = 'playground/dist';
const LINK = { bitsPerSecond: 10e6, roundTripMs: 40 };
const ROUNDS = 3;
/** Each tab gets a new window, whose address bar Chromium is then still loading in another process. */
const WINDOW_START_MS = 2000;

const files = ['index.html', ...readdirSync(`${SITE}/assets`).map((name: string): string => `assets/${name}`)];
const sent = (name: string): number =>
  name.endsWith('.bin') ? statSync(`${SITE}/${name}`).size : gzipSync(readFileSync(`${SITE}/${name}`)).length;
const total = (pattern: RegExp): number =>
  files.reduce((sum: number, name: string): number => sum + (pattern.test(name) ? sent(name) : 0), 0);

const sizes: [string, number][] = [
  ['The page and bash, gzipped', total(/^index|^assets\/(page|worker|bash)-/)],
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

/** Times a first visit and a return visit, each begun `waitMs` after its window has opened. */
async function visitTwice(waitMs: number): Promise<number[]> {
  const context = await browser.newContext();
  await context.addInitScript(WATCH);
  const times: number[] = [];
  while (times.length < 2) {
    const page = await context.newPage();
    await sleep(waitMs);
    server.isSlow = true;
    await page.goto(server.url, { waitUntil: 'commit' });
    times.push(await page.evaluate<number>('prompted'));
    if (times.length === 2) {
      // The prompt must be one that takes keys.
      await page.keyboard.type('echo $((6 * 7))\n');
      await page.waitForSelector('.xterm-rows :text-is("42")');
    }
    // Storing the rest is not what is measured.
    server.isSlow = false;
    await page.waitForSelector('#offline.good', { timeout: 120_000 });
    await page.close();
  }
  await context.close();
  return times;
}

const [started, starting]: number[][][] = [[], []];
for (let round = 0; round < ROUNDS; round++) {
  started.push(await visitTwice(WINDOW_START_MS));
  starting.push(await visitTwice(0));
}
await browser.close();
server.close();
const medians = (visit: number): string[] =>
  [started, starting].map((rounds): string => figure(median(rounds.map((times): number => times[visit]))));
printTable(
  ['To a prompt in Chromium, at 10 Mbit/s and 40 ms', 'In an open window, ms', 'While the window starts, ms', 'Goal'],
  [
    ['A first visit', ...medians(0), '1500'],
    ['A return visit', ...medians(1), '300'],
  ],
);

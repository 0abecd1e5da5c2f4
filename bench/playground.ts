// What the playground costs to download. Run `npm run build:playground` first.

import { readdirSync, readFileSync, statSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { printTable } from './support/timing.ts';

const SITE = 'playground/dist';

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

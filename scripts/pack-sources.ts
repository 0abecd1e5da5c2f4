// Writes the complete source of every package, the optional ones too. Usage: npm run pack:sources [FOLDER]

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { reportFailure } from '../wasm/driver/log.ts';
import { allSources } from '../wasm/driver/recipes.ts';
import { LOCKED } from '../wasm/driver/source-lock.ts';
import { writeSourceArchive } from './source-archive.ts';

const ROOT = join(import.meta.dirname, '..');

// Only a build tells which crates and bundled libraries a package ships.
const unlocked = Object.fromEntries(
  readdirSync(join(ROOT, 'packages'))
    .map((name: string): string => join(ROOT, 'packages', name, 'dist/port.json'))
    .concat(join(ROOT, 'dist/programs/manifest.json'))
    .filter(existsSync)
    .flatMap((path: string): { sources: Record<string, string> }[] => JSON.parse(readFileSync(path, 'utf8')))
    .flatMap(({ sources }): [string, string][] => Object.entries(sources))
    .filter(([name]): boolean => !LOCKED[name]),
);

await writeSourceArchive(process.argv[2] ?? '.', await allSources(), unlocked).then(console.log, reportFailure);

// tsc declares every file that the sources import. This removes the declarations that no entry point's own reach.

import { readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { filesIn } from '../wasm/driver/cache.ts';
import { LIB } from './entry-points.ts';

const RELATIVE_IMPORT = /(?:from |import ?\(?)['"](\.[^'"]*)\.[jt]s['"]/g;

const { exports } = JSON.parse(readFileSync('package.json', 'utf8'));
const reached = new Set(Object.values<{ types?: string }>(exports).flatMap(({ types }) => (types ? join(types) : [])));
for (const path of reached) {
  for (const [, name] of readFileSync(path, 'utf8').matchAll(RELATIVE_IMPORT))
    reached.add(join(dirname(path), `${name}.d.ts`));
}
for (const path of filesIn(LIB).map((name: string): string => join(LIB, name))) {
  if (path.endsWith('.d.ts') && !reached.has(path)) rmSync(path);
}

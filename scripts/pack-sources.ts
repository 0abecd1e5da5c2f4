// Writes the complete source of every package, the optional ones too.
// Usage: npm run pack:sources [-- --without-extras] [FOLDER]

import { readdirSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { librariesOf } from '../wasm/driver/compile.ts';
import { reportFailure } from '../wasm/driver/log.ts';
import type { Recipe, Source } from '../wasm/driver/recipe.ts';
import { allSources, loadRecipe, RECIPE_NAMES, sourcesOf } from '../wasm/driver/recipes.ts';
import { EXTRAS } from './extras.ts';
import { writeSourceArchive } from './source-archive.ts';

/** Those of what `npm test` builds. The extras' are hundreds of megabytes more. */
async function usualSources(): Promise<Source[]> {
  const packages = readdirSync('packages').filter((name: string): boolean => !EXTRAS.includes(name));
  const recipes = await Promise.all(RECIPE_NAMES.map(loadRecipe));
  const usual = recipes.filter(({ name, optional }: Recipe): boolean => !optional || packages.includes(name));
  return sourcesOf([...usual, ...usual.flatMap(librariesOf)]);
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { 'without-extras': { type: 'boolean' } },
});
const sources = await (values['without-extras'] ? usualSources() : allSources());
await writeSourceArchive(positionals[0] ?? '.', sources).then(console.log, reportFailure);

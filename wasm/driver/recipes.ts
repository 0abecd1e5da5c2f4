import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { sourceStage, treeOf } from './debian.ts';
import type { Recipe } from './recipe.ts';
import { WASM } from './toolchain.ts';

export const PORT_NAMES: readonly string[] = readdirSync(join(WASM, 'ports')).sort();

export async function loadRecipe(name: string): Promise<Recipe> {
  if (!PORT_NAMES.includes(name)) throw new Error(`There is no port named ${name}. There are: ${PORT_NAMES.join(' ')}`);
  const recipe = await import(pathToFileURL(join(WASM, 'ports', name, 'recipe.ts')).href);
  return recipe.default;
}

/** Where a port's unpacked source is, with its test suite. Fetches it if need be. Copy it before changing it. */
export async function sourceTreeOf(name: string): Promise<string> {
  const source = sourceStage((await loadRecipe(name)).source);
  await source.ready();
  return treeOf(source);
}

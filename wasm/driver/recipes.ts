import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { LIBC_SOURCES } from './libc.ts';
import { asSource, withCrates } from './packages.ts';
import type { Recipe, Source } from './recipe.ts';
import { sourceStage, treeOf } from './sources.ts';
import { WASM } from './toolchain.ts';

export const RECIPE_NAMES: readonly string[] = readdirSync(join(WASM, 'ports')).sort();

export async function loadRecipe(name: string): Promise<Recipe> {
  if (!RECIPE_NAMES.includes(name))
    throw new Error(`There is no recipe named ${name}. There are: ${RECIPE_NAMES.join(' ')}`);
  const module = await import(pathToFileURL(join(WASM, 'ports', name, 'recipe.ts')).href);
  return module.default;
}

const packagesIn = (recipes: readonly Recipe[]): string[] =>
  recipes.flatMap(({ packages = [] }: Recipe): readonly string[] => packages);

/** The binary packages that recipes name. */
export async function namedPackages(): Promise<string[]> {
  return packagesIn(await Promise.all(RECIPE_NAMES.map(loadRecipe)));
}

/** Every package that the libc or a recipe is built from, each once, by name. `binaries` stands in for the lock's. */
export async function allSources(binaries?: readonly string[]): Promise<Source[]> {
  return sourcesOf(await Promise.all(RECIPE_NAMES.map(loadRecipe)), binaries);
}

/** As `allSources`, for only these recipes. */
export function sourcesOf(recipes: readonly Recipe[], binaries?: readonly string[]): Source[] {
  const sources: Source[] = [...Object.values(LIBC_SOURCES), ...recipes.map(({ source }: Recipe): Source => source)];
  sources.push(...(binaries ?? withCrates(packagesIn(recipes))).map(asSource));
  const byName = new Map(sources.map((source: Source): [string, Source] => [source.debian, source]));
  return [...byName.values()].sort((a: Source, b: Source): number => (a.debian < b.debian ? -1 : 1));
}

/** Where a recipe's unpacked source is, with its test suite. Fetches it if need be. Copy it before changing it. */
export async function sourceTreeOf(name: string): Promise<string> {
  const source = sourceStage((await loadRecipe(name)).source);
  await source.ready();
  return treeOf(source);
}

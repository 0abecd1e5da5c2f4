import { cpSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import type { PortManifest } from '../src/programs/manifest.ts';
import type { Stage } from './driver/cache.ts';
import { librariesOf } from './driver/compile.ts';
import { installPackages } from './driver/debian.ts';
import { reportFailure } from './driver/log.ts';
import { libcNotices, type PackageOptions, packaged } from './driver/package.ts';
import type { Recipe } from './driver/recipe.ts';
import { allSources, loadRecipe, RECIPE_NAMES } from './driver/recipes.ts';
import { shareLicences } from './driver/shared-licence.ts';
import { shrunk } from './driver/shrink.ts';
import { substitutionNotice } from './driver/sources.ts';
import { TOOLCHAIN_PACKAGES, WASM } from './driver/toolchain.ts';

const OUTPUT = join(WASM, '../dist/programs');

async function install(name: string, built: Stage): Promise<void> {
  await built.ready();
  // A recipe that has an npm package of its own stays out of the core's.
  const ownPackage = join(WASM, '../packages', name);
  const folder = existsSync(ownPackage) ? join(ownPackage, 'dist') : join(OUTPUT, name);
  rmSync(folder, { recursive: true, force: true });
  cpSync(built.path, folder, { recursive: true });
  // The libc's notices also go into the other packages.
  if (!existsSync(ownPackage) && name !== 'libc') shareLicences(name, folder);
}

/** Lists all that is in the output, so building one keeps the others. */
function writeManifest(): void {
  const manifests = RECIPE_NAMES.map((name: string): string => join(OUTPUT, name, 'port.json'))
    .filter(existsSync)
    .map((path: string): PortManifest => JSON.parse(readFileSync(path, 'utf8')));
  writeFileSync(join(OUTPUT, 'manifest.new'), `${JSON.stringify(manifests)}\n`);
  renameSync(join(OUTPUT, 'manifest.new'), join(OUTPUT, 'manifest.json'));
}

function shipsSomething(recipe: Recipe): boolean {
  return Boolean(recipe.programs ?? recipe.files ?? recipe.sideModules ?? recipe.trees);
}

function finished(recipe: Recipe, options: PackageOptions): Stage {
  const built = packaged(recipe, options);
  const isLeft = options.keepNames || recipe.optional || recipe.everyday || !recipe.programs;
  return isLeft ? built : shrunk(recipe, built);
}

async function main(): Promise<void> {
  const flag = { type: 'boolean' } as const;
  const { values, positionals } = parseArgs({ allowPositionals: true, options: { names: flag, quick: flag } });
  const options = { keepNames: values.names ?? false };
  // A quick build takes what is finished already, and otherwise does without the last stage and the deferred recipes.
  const isHurried = (recipe: Recipe): boolean => Boolean(values.quick) && !existsSync(finished(recipe, options).path);
  const named = positionals.length > 0;
  const loaded = await Promise.all((named ? positionals : RECIPE_NAMES).map(loadRecipe));
  const wanted = loaded.filter((recipe: Recipe): boolean => named || (!recipe.optional && shipsSomething(recipe)));
  const deferred = wanted.filter((recipe: Recipe): boolean => Boolean(recipe.deferred) && isHurried(recipe));
  const recipes = wanted.filter((recipe: Recipe): boolean => !deferred.includes(recipe));
  const stages = new Map(
    recipes.map((recipe: Recipe): [string, Stage] => [
      recipe.name,
      (isHurried(recipe) ? packaged : finished)(recipe, options),
    ]),
  ).set('libc', libcNotices);

  if ([...stages.values()].some(({ path }: Stage): boolean => !existsSync(path))) {
    const involved = recipes.flatMap((recipe: Recipe): Recipe[] => [recipe, ...librariesOf(recipe)]);
    await installPackages([
      ...TOOLCHAIN_PACKAGES,
      ...involved.flatMap((recipe: Recipe): readonly string[] => recipe.tools ?? []),
    ]);
  }
  const outcomes = await Promise.allSettled([...stages].map(([name, built]: [string, Stage]) => install(name, built)));
  const failures = new Set(
    outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason.message] : [])),
  );
  // What an earlier build left of these may not suit this kernel.
  for (const { name } of deferred) rmSync(join(OUTPUT, name), { recursive: true, force: true });
  if (existsSync(OUTPUT)) writeManifest();
  for (const notice of (await allSources()).map(substitutionNotice)) if (notice) console.error(notice);
  if (deferred.length > 0)
    console.error(
      `Not built yet: ${deferred.map(({ name }: Recipe): string => name).join(', ')}. To add them, run: npm run build`,
    );
  if (failures.size > 0) throw new Error([...failures].join('\n\n'));
}

await main().catch(reportFailure);

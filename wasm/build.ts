import { cpSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import type { PortManifest } from '../src/programs/manifest.ts';
import type { Stage } from './driver/cache.ts';
import { librariesOf } from './driver/compile.ts';
import { installPackages } from './driver/debian.ts';
import { libcNotices, packaged } from './driver/package.ts';
import type { Recipe } from './driver/recipe.ts';
import { loadRecipe, PORT_NAMES } from './driver/recipes.ts';
import { TOOLCHAIN_PACKAGES, WASM } from './driver/toolchain.ts';

const OUTPUT = join(WASM, '../dist/programs');

async function install(name: string, built: Stage): Promise<void> {
  await built.ready();
  // A port that has an npm package of its own stays out of the core's.
  const ownPackage = join(WASM, '../packages', name);
  const folder = existsSync(ownPackage) ? join(ownPackage, 'dist') : join(OUTPUT, name);
  rmSync(folder, { recursive: true, force: true });
  cpSync(built.path, folder, { recursive: true });
}

/** Lists every port in the output, so building one keeps the others. */
function writeManifest(): void {
  const ports = PORT_NAMES.map((name: string): string => join(OUTPUT, name, 'port.json'))
    .filter(existsSync)
    .map((path: string): PortManifest => JSON.parse(readFileSync(path, 'utf8')));
  writeFileSync(join(OUTPUT, 'manifest.new'), `${JSON.stringify(ports)}\n`);
  renameSync(join(OUTPUT, 'manifest.new'), join(OUTPUT, 'manifest.json'));
}

function shipsSomething(port: Recipe): boolean {
  return Boolean(port.programs ?? port.files ?? port.trees);
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({ allowPositionals: true, options: { names: { type: 'boolean' } } });
  const named = positionals.length > 0;
  const recipes = await Promise.all((named ? positionals : PORT_NAMES).map(loadRecipe));
  const ports = recipes.filter((port: Recipe): boolean => named || (!port.optional && shipsSomething(port)));
  const stages = new Map(
    ports.map((port: Recipe): [string, Stage] => [port.name, packaged(port, { keepNames: values.names ?? false })]),
  ).set('libc', libcNotices);

  if ([...stages.values()].some(({ path }: Stage): boolean => !existsSync(path))) {
    const involved = ports.flatMap((port: Recipe): Recipe[] => [port, ...librariesOf(port)]);
    await installPackages([
      ...TOOLCHAIN_PACKAGES,
      ...involved.flatMap((port: Recipe): readonly string[] => port.tools ?? []),
    ]);
  }
  const outcomes = await Promise.allSettled([...stages].map(([name, built]: [string, Stage]) => install(name, built)));
  const failures = new Set(
    outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason.message] : [])),
  );
  if (existsSync(OUTPUT)) writeManifest();
  if (failures.size > 0) throw new Error([...failures].join('\n\n'));
}

await main().catch((error: Error): void => {
  console.error(`\n${error.message}`);
  process.exitCode = 1;
});

/** Programs that only the suites use, each built twice: for the sandbox and for this machine. */
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ProgramPackage } from 'hermitsh';
import { stage } from '../../wasm/driver/cache.ts';
import { packagesOf } from '../../wasm/driver/compile.ts';
import { packaged } from '../../wasm/driver/package.ts';
import type { Recipe } from '../../wasm/driver/recipe.ts';
import { loadRecipe } from '../../wasm/driver/recipes.ts';
import { sourceStage, treeOf } from '../../wasm/driver/sources.ts';

export interface Helpers {
  /** Paths in the source tree, as `build` leaves them. */
  programs: string[];
  /** Commands that use $CC. */
  build: string[];
  /** They need the tree as `configure` and the recipe's own build leave it. */
  configured?: boolean;
  /** How to build them for the sandbox, where that differs. */
  ported?: Partial<Recipe>;
}

export async function helpersForSandbox(name: string, { programs, build, configured, ported }: Helpers) {
  const recipe = await loadRecipe(name);
  const helpers: Recipe = {
    ...(configured ? { ...recipe, build: [...recipe.build, ...build] } : { name, source: recipe.source, build }),
    ...ported,
    programs: Object.fromEntries(programs.map((path) => [`/usr/local/bin/${basename(path)}`, path])),
    links: {},
    files: {},
  };
  const built = packaged(helpers, { keepNames: false });
  await built.ready();
  const manifest = { ...JSON.parse(readFileSync(join(built.path, 'port.json'), 'utf8')), name: `${name}-helpers` };
  const assets = Object.values<string>(manifest.programs).map((file) => [file, pathToFileURL(join(built.path, file))]);
  return { manifest, assets: Object.fromEntries(assets) } satisfies ProgramPackage;
}

/** Returns the folder that holds them. */
export async function helpersForLinux(name: string, { programs, build, configured }: Helpers) {
  const recipe = await loadRecipe(name);
  const source = sourceStage(recipe.source);
  const packages = recipe.packages ? [packagesOf(recipe)] : [];
  const environment = { PATH: '/usr/bin:/bin', CC: 'gcc', PACKAGES: packages[0]?.path ?? '' };
  const first = configured ? ['./configure CFLAGS=-O0 FORCE_UNSAFE_CONFIGURE=1', ...recipe.build] : [];
  const commands = [
    `cp -a ${treeOf(source)}/. .`,
    ...first,
    ...build,
    `mkdir helpers; cp ${programs.join(' ')} helpers`,
  ];
  const built = stage({
    owner: name,
    step: 'native-helpers',
    inputs: commands,
    needs: [source, ...packages],
    run: (folder, log) => log.shell(commands, folder, environment),
  });
  await built.ready();
  return join(built.path, 'helpers');
}

import { copyFileSync, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { atOnce } from '../../src/base/slices.ts';
import type { PortManifest } from '../../src/programs/manifest.ts';
import { contentOf, filesIn, type Stage, stage } from './cache.ts';
import { compiled, librariesOf, packagesOf } from './compile.ts';
import { LIBC_SOURCES } from './libc.ts';
import { libcStages, link, linkFlags, linkSideModule } from './link.ts';
import type { Log } from './log.ts';
import { optimised } from './optimise.ts';
import { sourcesOfPackages } from './packages.ts';
import { programsOf, type Recipe, type Source } from './recipe.ts';
import { sourceStage, treeOf, versionOf } from './sources.ts';
import { WASM } from './toolchain.ts';

export interface PackageOptions {
  /** Keeps function names in the programs, for profiles. */
  readonly keepNames: boolean;
}

const ARCHIVE_FLAGS = '--format=ustar --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX';
/** Bundlers and development servers pass a file with this ending through as bytes. */
const DATA_SUFFIX = '.bin';
const INSTRUMENT_VERSION = contentOf(join(WASM, '../src/instrument'));

function programAsset(built: string): string {
  return `${basename(built)}.wasm`;
}

const dataAsset = (built: string): string => basename(built) + DATA_SUFFIX;

function mapValues<From, To>(
  record: Readonly<Record<string, From>> = {},
  map: (value: From) => To,
): Record<string, To> {
  return Object.fromEntries(
    Object.entries(record).map(([key, value]: [string, From]): [string, To] => [key, map(value)]),
  );
}

/** The recipe's programs, linked with the libc and still with their names. */
export function linked(recipe: Recipe): Stage {
  const objects = recipe.training ? optimised(recipe) : compiled(recipe);
  const libc = libcStages(recipe);
  return stage({
    owner: recipe.name,
    step: 'link',
    inputs: [objects.key, libc.map(({ key }: Stage): string => key), linkFlags(recipe), programsOf(recipe)],
    needs: [objects, ...libc],
    brief: true,
    async run(folder: string, log: Log): Promise<void> {
      for (const built of programsOf(recipe))
        await link(recipe, join(objects.path, built), join(folder, programAsset(built)), log);
    },
  });
}

/** A file, or those in a folder. */
const filesAt = (path: string): string[] =>
  statSync(path).isFile() ? [path] : filesIn(path).map((name: string): string => join(path, name));

/** Debian's account of each source's licences, then the source's own licence text. */
function noticesOf(sources: readonly Source[]): string {
  const texts = sources.flatMap((source: Source): string[] =>
    ['debian/copyright', 'COPYING', 'COPYING.LIB', 'COPYRIGHT', 'LICENSE', 'LICENCE']
      .map((name: string): string => join(treeOf(sourceStage(source)), name))
      .filter(existsSync)
      .flatMap(filesAt)
      .map((path: string): string => `==== ${source.debian}: ${basename(path)} ====\n\n${readFileSync(path, 'utf8')}`),
  );
  return texts.join('\n');
}

const libcSources = Object.values(LIBC_SOURCES).map(sourceStage);

/** The notices of the libc, which is part of every program. */
export const libcNotices: Stage = stage({
  owner: 'libc',
  step: 'package',
  inputs: libcSources.map(({ key }: Stage): string => key),
  needs: libcSources,
  brief: true,
  async run(folder: string): Promise<void> {
    writeFileSync(join(folder, 'COPYRIGHT'), noticesOf(Object.values(LIBC_SOURCES)));
  },
});

/** Puts those of `sideModuleFolders` in `folder`, and gives the asset at each path. */
async function prepareSideModules(recipe: Recipe, folder: string, log: Log): Promise<Record<string, string>> {
  const { prepareSideInSteps } = await import('../../src/instrument/side-module.ts');
  const assets: Record<string, string> = {};
  for (const [path, built] of Object.entries(recipe.sideModuleFolders ?? {})) {
    const objects = join(compiled(recipe).path, built);
    for (const name of filesIn(objects)) {
      const asset = programAsset(name.replaceAll('/', '.'));
      const output = join(folder, asset);
      await linkSideModule(join(objects, name), output, log);
      const module = atOnce(prepareSideInSteps(readFileSync(output), Infinity));
      if (!WebAssembly.validate(module)) throw new Error(`${asset} is not valid after src/instrument`);
      writeFileSync(output, module);
      assets[join(path, name)] = asset;
    }
  }
  return assets;
}

/** The recipe's folder in dist/programs, and its part of the manifest. */
export function packaged(recipe: Recipe, { keepNames }: PackageOptions): Stage {
  const tree = compiled(recipe);
  const programs = linked(recipe);
  const sources = [recipe, ...librariesOf(recipe)].map(({ source }: Recipe): Source => source);
  const allSources = [...sources, ...(recipe.programs ? Object.values(LIBC_SOURCES) : [])];
  const options = {
    ported: {
      looseFunctionPointers: recipe.looseFunctionPointers,
      framesShare: recipe.framesShare,
      threads: recipe.threads,
      dlopen: recipe.dlopen,
      keepNames,
    },
  };

  function describeFile(folder: string, built: string): PortManifest['files'][string] {
    const asset = dataAsset(built);
    const bytes = readFileSync(join(folder, asset));
    return {
      asset,
      mode: bytes.toString('latin1', 0, 2) === '#!' ? 0o755 : 0o644,
      size: bytes.length,
    };
  }

  return stage({
    owner: recipe.name,
    step: 'package',
    inputs: [
      programs.key,
      INSTRUMENT_VERSION,
      options,
      recipe.twinned,
      recipe.programs,
      recipe.links,
      recipe.files,
      recipe.trees,
      ARCHIVE_FLAGS,
      recipe.sideModules,
      ...(recipe.sideModuleFolders ? [recipe.sideModuleFolders] : []),
      ...(recipe.extends ? [recipe.extends] : []),
      ...(recipe.selectors ? [recipe.selectors] : []),
      ...(recipe.files || recipe.trees ? [DATA_SUFFIX] : []),
    ],
    needs: [tree, programs, ...(recipe.shippedPackages ? [packagesOf(recipe)] : []), ...allSources.map(sourceStage)],
    brief: true,
    async run(folder: string, log: Log): Promise<void> {
      const { instrument } = await import('../../src/instrument/instrument.ts');
      const unseen = new Set(recipe.twinned);
      const hasTwin = (name: string): boolean => unseen.delete(name);
      for (const asset of programsOf(recipe).map(programAsset)) {
        const program = instrument(readFileSync(join(programs.path, asset)), { ...options, hasTwin });
        if (!WebAssembly.validate(program)) throw new Error(`${asset} is not valid after src/instrument`);
        writeFileSync(join(folder, asset), program);
      }
      if (unseen.size > 0) throw new Error(`twinned names no function that can suspend: ${[...unseen]}`);
      const trees = mapValues(recipe.trees, (built: string): string => `${basename(built)}.tree${DATA_SUFFIX}`);
      for (const [path, built] of Object.entries(recipe.trees ?? {})) {
        const archive = `tar ${ARCHIVE_FLAGS} --hard-dereference -I 'gzip -9n' -cf "$ARCHIVE" *`;
        await log.shell([archive], join(tree.path, built), { ARCHIVE: join(folder, trees[path]) });
      }
      for (const built of Object.values(recipe.files ?? {}))
        copyFileSync(join(tree.path, built), join(folder, dataAsset(built)));
      for (const built of Object.values(recipe.sideModules ?? {}))
        await linkSideModule(join(tree.path, built), join(folder, dataAsset(built)), log);
      const shipped = recipe.shippedPackages
        ? sourcesOfPackages(packagesOf(recipe), join(tree.path, recipe.shippedPackages))
        : [];
      const manifest: PortManifest = {
        name: recipe.name,
        extends: recipe.extends,
        sources: Object.fromEntries([
          ...shipped.map(({ name, version }): [string, string] => [name, version]),
          ...allSources.map((source: Source): [string, string] => [source.debian, versionOf(sourceStage(source))]),
        ]),
        programs: mapValues(recipe.programs, programAsset),
        sideModules: recipe.sideModuleFolders && (await prepareSideModules(recipe, folder, log)),
        selectors: recipe.selectors,
        links: recipe.links ?? {},
        files: mapValues({ ...recipe.files, ...recipe.sideModules }, (built: string): PortManifest['files'][string] =>
          describeFile(folder, built),
        ),
        trees,
      };
      writeFileSync(join(folder, 'COPYRIGHT'), [noticesOf(sources), ...shipped.map(({ notice }) => notice)].join('\n'));
      writeFileSync(join(folder, 'port.json'), JSON.stringify(manifest));
    },
  });
}

import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CORES, contentOf, digest, type Stage, stage } from './cache.ts';
import { LIBC_HEADERS, LIBC_INTERFACE, libc, libcTree, SYSROOT } from './libc.ts';
import type { Log } from './log.ts';
import { unpacked } from './packages.ts';
import type { OwnFiles, Recipe } from './recipe.ts';
import { patchRegex, REGEX_PATCHES_KEY } from './regex-patches.ts';
import { sourceStage, treeOf } from './sources.ts';
import { BITCODE_FLAGS, MERGE_FLAGS, TARGET_FLAGS, WASM } from './toolchain.ts';

const SITE = join(WASM, 'driver/config.site');
const CONFIGURE = ['sh', './configure', '--host=wasm32-unknown-linux-gnu', '--prefix=/usr', '--sysconfdir=/etc'];

/** Answers that depend on the system alone, so that one package's hold for another. */
const SHARED_ANSWER = /^(ac_cv_(func|header|have_decl|member|type|sizeof)_|gl_cv_|gt_cv_|am_cv_(func|langinfo))/;
const PRIVATE_ANSWER = /_next_|_cc_|warn|compiler|_lib_|search/;

/** Debian 12's gcc, which these sources were written for, only warns of these. */
const LENIENT = [
  'implicit-function-declaration',
  'implicit-int',
  'int-conversion',
  'incompatible-function-pointer-types',
];
const RECIPE_FLAGS = [...TARGET_FLAGS, '-Qunused-arguments', ...LENIENT.map((name: string): string => `-Wno-${name}`)];
/** The one warning left shows, in the stage's log, where a size or a count is cut to our 32-bit `long`. */
const OPTIMISE = ['-O2', '-g0', '-Wno-everything', '-Wshorten-64-to-32', '-Wno-error=shorten-64-to-32'];

/** Without the first two, LLVM makes thread-local variables plain ones. The last leaves out the `putc` that takes no lock. */
const THREAD_FLAGS = ['-matomics', '-mbulk-memory', '-D_INLINE_STDIO_H'];

const TOOLS = {
  CC: 'wasm-cc',
  AR: 'llvm-ar-19',
  RANLIB: 'llvm-ranlib-19',
  NM: 'llvm-nm-19',
  STRIP: ':',
  CC_FOR_BUILD: 'gcc',
  PKG_CONFIG: 'false',
  CONFIG_SHELL: '/bin/sh',
};

/** A recipe's libraries, and theirs. */
export function librariesOf(recipe: Recipe): Recipe[] {
  return [
    ...new Set((recipe.libraries ?? []).flatMap((library: Recipe): Recipe[] => [library, ...librariesOf(library)])),
  ];
}

/** The `packages` of a recipe and of its libraries. */
export const packagesOf = (recipe: Recipe): Stage =>
  unpacked([recipe, ...librariesOf(recipe)].flatMap(({ packages = [] }: Recipe): readonly string[] => packages));

export function providedFolders(recipe: Recipe, kind: 'headers' | 'archives'): string[] {
  return librariesOf(recipe).flatMap((library: Recipe): string[] =>
    (library.provides?.[kind] ?? []).map((folder: string): string => join(compiled(library).path, folder)),
  );
}

function environment(recipe: Recipe, cflags: readonly string[], ldflags: readonly string[]): NodeJS.ProcessEnv {
  const searched = (flag: string, kind: 'headers' | 'archives'): string[] =>
    providedFolders(recipe, kind).map((folder: string): string => flag + folder);
  return {
    ...TOOLS,
    ...Object.fromEntries(
      librariesOf(recipe).map((library: Recipe): string[] => [`BUILT_${library.name}`, compiled(library).path]),
    ),
    ...(recipe.packages && { PACKAGES: packagesOf(recipe).path }),
    PATH: `${WASM}/bin:/usr/bin:/bin:/usr/sbin:/sbin`,
    WASM_CFLAGS: [...RECIPE_FLAGS, ...searched('-isystem', 'headers'), `-isystem${SYSROOT}/include`, ...cflags].join(
      ' ',
    ),
    WASM_LDFLAGS: ['-nostdlib', ...searched('-L', 'archives'), `-L${SYSROOT}/lib`, ...ldflags].join(' '),
  };
}

function sharedAnswers(from: Stage): string {
  return readFileSync(join(from.path, 'config.cache'), 'utf8')
    .split('\n')
    .filter((line: string): boolean => SHARED_ANSWER.test(line) && !PRIVATE_ANSWER.test(line.split('=')[0] ?? ''))
    .join('\n');
}

/** The source tree after `configure`. Its probes link with the libc, but only the libc's interface is in the key. */
function configured(recipe: Recipe): Stage {
  const source = sourceStage(recipe.source);
  const earlier = recipe.answersFrom && configured(recipe.answersFrom);
  const libraries = librariesOf(recipe);
  const packages = recipe.packages ? [packagesOf(recipe)] : [];
  const inputs = [
    [source.key, recipe.prepare, recipe.configure, earlier?.key],
    libraries.map((library: Recipe): string => configured(library).key),
    [LIBC_INTERFACE, CONFIGURE, TOOLS, contentOf(SITE)],
    ...packages.map(({ key }: Stage): string => key),
  ];
  return stage({
    owner: recipe.name,
    step: 'configure',
    inputs,
    needs: [source, ...packages, libcTree, libc, ...(earlier ? [earlier] : []), ...libraries.map(compiled)],
    workplace: `${recipe.name}-configure-${digest(inputs)}`,
    async run(folder: string, log: Log): Promise<void> {
      const probing = environment(recipe, [], libc.linkInputs);
      await log.run(['cp', '-a', `${treeOf(source)}/.`, '.'], folder);
      await log.shell(recipe.prepare ?? [], folder, probing);
      if (!recipe.configure) return;
      copyFileSync(SITE, join(folder, 'hermitsh.site'));
      writeFileSync(join(folder, 'config.cache'), `${earlier ? sharedAnswers(earlier) : ''}\n`);
      const settings = {
        ...probing,
        CONFIG_SITE: join(folder, 'hermitsh.site'),
        CFLAGS: '-g0',
        cross_compiling: 'yes',
      };
      const build = `--build=${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-pc-linux-gnu`;
      await log.run([...CONFIGURE, build, '--cache-file=config.cache', ...recipe.configure], folder, settings);
    },
  });
}

/**
 * The tree after `make`. Each executable in it is one relocatable object, which still lacks the libc. That of a trained
 * program is not optimised, and only the bitcode beside it is used.
 */
export function compiled(recipe: Recipe): Stage {
  const start = configured(recipe);
  const libraries = librariesOf(recipe).map(compiled);
  const patches = (recipe.patches ?? []).map((name: string): string => join(WASM, 'ports', recipe.name, name));
  const cflags = [
    ...OPTIMISE,
    ...(recipe.training ? BITCODE_FLAGS : []),
    ...(recipe.threads ? THREAD_FLAGS : []),
    ...(recipe.cflags ?? []),
  ];
  const ldflags = ['-r', '--fatal-warnings', ...(recipe.training ? MERGE_FLAGS : [])];
  return stage({
    owner: recipe.name,
    step: 'compile',
    inputs: [
      [start.key, recipe.build, patches.map((path: string): string => contentOf(path))],
      libraries.map((library: Stage): string => library.key),
      [LIBC_HEADERS, RECIPE_FLAGS, cflags, contentOf(join(WASM, 'bin'))],
      ...(recipe.ownRegex ? [recipe.ownRegex, REGEX_PATCHES_KEY] : []),
      ...(recipe.ownFiles ?? []).map((files: OwnFiles): unknown => files.inputs()),
    ],
    needs: [start, ...(recipe.packages ? [packagesOf(recipe)] : []), libcTree, ...libraries],
    workplace: start.key,
    async run(folder: string, log: Log): Promise<void> {
      await log.run(['cp', '-a', `${start.path}/.`, '.'], folder);
      for (const patch of patches) await log.run(['patch', '-p1', '--fuzz=0', '-i', patch], folder);
      if (recipe.ownRegex) await patchRegex(join(folder, recipe.ownRegex), log);
      for (const files of recipe.ownFiles ?? []) await files.write(folder);
      const building = environment(recipe, [...cflags, `-ffile-prefix-map=${folder}=.`], [`-Wl,${ldflags}`]);
      await log.shell(recipe.build, folder, { ...building, MAKEFLAGS: `-j${CORES}` });
    },
  });
}

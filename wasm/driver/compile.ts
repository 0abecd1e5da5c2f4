import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CORES, contentOf, digest, type Stage, stage } from './cache.ts';
import { sourceStage, treeOf } from './debian.ts';
import { LIBC_HEADERS, LIBC_INTERFACE, LIBC_LINK_INPUTS, libc, libcTree, SYSROOT } from './libc.ts';
import type { Log } from './log.ts';
import type { OwnFiles, Recipe } from './recipe.ts';
import { patchRegex, REGEX_PATCHES_KEY } from './regex-patches.ts';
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
const PORT_FLAGS = [...TARGET_FLAGS, '-Qunused-arguments', ...LENIENT.map((name: string): string => `-Wno-${name}`)];
const OPTIMISE = ['-O2', '-g0', '-w'];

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

/** A port's libraries, and theirs. */
export function librariesOf(port: Recipe): Recipe[] {
  return [
    ...new Set((port.libraries ?? []).flatMap((library: Recipe): Recipe[] => [library, ...librariesOf(library)])),
  ];
}

export function providedFolders(port: Recipe, kind: 'headers' | 'archives'): string[] {
  return librariesOf(port).flatMap((library: Recipe): string[] =>
    (library.provides?.[kind] ?? []).map((folder: string): string => join(compiled(library).path, folder)),
  );
}

function environment(port: Recipe, cflags: readonly string[], ldflags: readonly string[]): NodeJS.ProcessEnv {
  const searched = (flag: string, kind: 'headers' | 'archives'): string[] =>
    providedFolders(port, kind).map((folder: string): string => flag + folder);
  return {
    ...TOOLS,
    ...Object.fromEntries(
      librariesOf(port).map((library: Recipe): string[] => [`PORT_${library.name}`, compiled(library).path]),
    ),
    PATH: `${WASM}/bin:/usr/bin:/bin:/usr/sbin:/sbin`,
    WASM_CFLAGS: [...PORT_FLAGS, ...searched('-isystem', 'headers'), `-isystem${SYSROOT}/include`, ...cflags].join(' '),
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
function configured(port: Recipe): Stage {
  const source = sourceStage(port.source);
  const earlier = port.answersFrom && configured(port.answersFrom);
  const libraries = librariesOf(port);
  const inputs = [
    [source.key, port.prepare, port.configure, earlier?.key],
    libraries.map((library: Recipe): string => configured(library).key),
    [LIBC_INTERFACE, CONFIGURE, TOOLS, contentOf(SITE)],
  ];
  return stage({
    owner: port.name,
    step: 'configure',
    inputs,
    needs: [source, libcTree, libc, ...(earlier ? [earlier] : []), ...libraries.map(compiled)],
    workplace: `${port.name}-configure-${digest(inputs)}`,
    async run(folder: string, log: Log): Promise<void> {
      const probing = environment(port, [], LIBC_LINK_INPUTS);
      await log.run(['cp', '-a', `${treeOf(source)}/.`, '.'], folder);
      await log.shell(port.prepare ?? [], folder, probing);
      if (!port.configure) return;
      copyFileSync(SITE, join(folder, 'hermitsh.site'));
      writeFileSync(join(folder, 'config.cache'), `${earlier ? sharedAnswers(earlier) : ''}\n`);
      const settings = {
        ...probing,
        CONFIG_SITE: join(folder, 'hermitsh.site'),
        CFLAGS: '-g0',
        cross_compiling: 'yes',
      };
      const build = `--build=${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-pc-linux-gnu`;
      await log.run([...CONFIGURE, build, '--cache-file=config.cache', ...port.configure], folder, settings);
    },
  });
}

/**
 * The tree after `make`. Each executable in it is one relocatable object, which still lacks the libc. That of a trained
 * port is not optimised, and only the bitcode beside it is used.
 */
export function compiled(port: Recipe): Stage {
  const start = configured(port);
  const libraries = librariesOf(port).map(compiled);
  const patches = (port.patches ?? []).map((name: string): string => join(WASM, 'ports', port.name, name));
  const cflags = [...OPTIMISE, ...(port.training ? BITCODE_FLAGS : []), ...(port.cflags ?? [])];
  const ldflags = ['-r', '--fatal-warnings', ...(port.training ? MERGE_FLAGS : [])];
  return stage({
    owner: port.name,
    step: 'compile',
    inputs: [
      [start.key, port.build, patches.map((path: string): string => contentOf(path))],
      libraries.map((library: Stage): string => library.key),
      [LIBC_HEADERS, PORT_FLAGS, cflags, contentOf(join(WASM, 'bin'))],
      ...(port.ownRegex ? [port.ownRegex, REGEX_PATCHES_KEY] : []),
      ...(port.ownFiles ?? []).map((files: OwnFiles): unknown => files.inputs()),
    ],
    needs: [start, libcTree, ...libraries],
    workplace: start.key,
    async run(folder: string, log: Log): Promise<void> {
      await log.run(['cp', '-a', `${start.path}/.`, '.'], folder);
      for (const patch of patches) await log.run(['patch', '-p1', '--fuzz=0', '-i', patch], folder);
      if (port.ownRegex) await patchRegex(join(folder, port.ownRegex), log);
      for (const files of port.ownFiles ?? []) await files.write(folder);
      const building = environment(port, [...cflags, `-ffile-prefix-map=${folder}=.`], [`-Wl,${ldflags}`]);
      await log.shell(port.build, folder, { ...building, MAKEFLAGS: `-j${CORES}` });
    },
  });
}

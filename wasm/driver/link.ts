import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Stage } from './cache.ts';
import { providedFolders } from './compile.ts';
import { libcOf } from './libc.ts';
import { EXPORT_FLAGS_FILE, libcNames } from './libc-names.ts';
import type { Log } from './log.ts';
import type { Recipe } from './recipe.ts';
import { withX87Arithmetic } from './toolchain.ts';

const DEFAULT_STACK_BYTES = (1024 + 512) << 10;
const EXPORTS = ['__stack_pointer', '__heap_base', '__hermitsh_signal_due', '__hermitsh_run_handlers'];
const LINK_FLAGS = [
  '--fatal-warnings',
  '--stack-first',
  '--strip-debug',
  '--table-base=2', // a function pointer must differ from SIG_IGN, which is 1
  ...EXPORTS.map((name: string): string => `--export=${name}`),
];
const THREAD_FLAGS = [
  '--export=__hermitsh_switch_thread',
  '--export=__hermitsh_thread_locals',
  '--export-if-defined=__tls_base',
];

export function linkFlags(recipe: Recipe): string[] {
  return [
    ...LINK_FLAGS,
    ...(recipe.threads ? THREAD_FLAGS : []),
    '-z',
    `stack-size=${recipe.stackBytes ?? DEFAULT_STACK_BYTES}`,
  ];
}

/** The bitcode of a trained program holds only its own code. Any other has taken what it needs from its libraries. */
function missingArchives(recipe: Recipe): string[] {
  if (!recipe.training) return [];
  return providedFolders(recipe, 'archives').flatMap((folder: string): string[] =>
    readdirSync(folder)
      .filter((name: string): boolean => name.endsWith('.a'))
      .map((name: string): string => join(folder, name)),
  );
}

/** What `link` takes from the libc. */
export function libcStages(recipe: Recipe): Stage[] {
  const libc = libcOf(recipe);
  return recipe.dlopen ? [libc, libc.dlopen, libcNames(libc)] : [libc];
}

function dlopenInputs(recipe: Recipe): string[] {
  const [, dlopen, names] = libcStages(recipe);
  return dlopen ? [join(dlopen.path, 'object.o'), '--export-dynamic', `@${join(names.path, EXPORT_FLAGS_FILE)}`] : [];
}

const SIDE_FLAGS = [
  '-shared',
  '--experimental-pic',
  '--unresolved-symbols=import-dynamic',
  '--fatal-warnings',
  '--strip-debug',
];

/** Makes a side module of one relocatable object, which was compiled with -fPIC. It finds the libc in its program. */
export async function linkSideModule(object: string, output: string, log: Log): Promise<void> {
  const input = `${output}.o`;
  writeFileSync(input, withX87Arithmetic(readFileSync(object)));
  await log.run(['wasm-ld-19', ...SIDE_FLAGS, input, '-o', output], dirname(output));
  rmSync(input);
}

/** Makes a program of one relocatable object and the libc. */
export async function link(
  recipe: Recipe,
  object: string,
  program: string,
  log: Log,
  moreFlags: readonly string[] = [],
): Promise<void> {
  const input = `${program}.o`;
  writeFileSync(input, withX87Arithmetic(readFileSync(object)));
  const inputs = [input, ...missingArchives(recipe), ...dlopenInputs(recipe), ...libcOf(recipe).linkInputs];
  await log.run(['wasm-ld-19', ...linkFlags(recipe), ...moreFlags, ...inputs, '-o', program], dirname(program));
  rmSync(input);
}

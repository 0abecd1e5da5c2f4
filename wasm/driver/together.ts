import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { contentOf } from './cache.ts';
import { inBin, type OwnFiles, type Recipe } from './recipe.ts';

const SOURCE = join(import.meta.dirname, 'together.c');
/** What clang calls `main`. LLVM's objcopy cannot rename symbols in wasm, so it is replaced by a name of the same length. */
const MAIN = '__main_argc_argv';
const mainAt = (index: number): string => 'main_'.padEnd(MAIN.length - 2, '0') + `${index}`.padStart(2, '0');

const dispatcher: OwnFiles = {
  inputs: (): string => contentOf(SOURCE),
  write: async (tree: string): Promise<void> => copyFileSync(SOURCE, join(tree, 'together.c')),
};

/**
 * Links a recipe's commands into one program, so that they share one copy of the libc and of their libraries.
 * `mains` gives the object that holds `main` for each list of names, and `rest` the other objects and archives.
 */
export function together<Plain extends Recipe>(
  recipe: Plain,
  mains: Readonly<Record<string, string>>,
  rest: string,
): Plain & Recipe {
  const program = `together/${recipe.name}`;
  const commands = Object.keys(mains).flatMap((names: string, index: number): [string, string][] =>
    names.split(' ').map((name: string): [string, string] => [name, mainAt(index)]),
  );
  const table = commands.map(([name, main]: [string, string]): string => `'COMMAND("${name}", ${main})'`);
  const objects = Object.values(mains);
  return {
    ...recipe,
    ownFiles: [...(recipe.ownFiles ?? []), dispatcher],
    build: [
      ...recipe.build,
      `mkdir together; printf '%s\\n' ${table.join(' ')} >commands.def`,
      ...objects.map(
        (path: string, index: number): string =>
          `sed 's/${MAIN}/${mainAt(index)}/g' ${path} >together/${index}.o; rm ${path}`,
      ),
      `$CC together.c together/*.o ${rest} -o ${program}`,
    ],
    programs: { ...recipe.programs, ...inBin(Object.keys(mains).join(' '), program) },
    selectors: Object.assign(
      {},
      ...commands.map(([name]: [string, string]): object => inBin(name, `--command=${name}`)),
    ),
  };
}

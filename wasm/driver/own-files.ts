import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { contentOf } from './cache.ts';
import type { OwnFiles } from './recipe.ts';
import { WASM } from './toolchain.ts';

/** Files in a recipe's folder, copied to the top of the source tree. */
export function besideRecipe(recipeName: string, names: readonly string[]): OwnFiles {
  const pathOf = (name: string): string => join(WASM, 'ports', recipeName, name);
  return {
    inputs: (): string[] => names.map((name: string): string => contentOf(pathOf(name))),
    async write(tree: string): Promise<void> {
      for (const name of names) copyFileSync(pathOf(name), join(tree, name));
    },
  };
}

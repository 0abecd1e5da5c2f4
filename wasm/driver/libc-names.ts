import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { contentOf, filesIn, type Stage, stage } from './cache.ts';
import { type Libc, SYSROOT } from './libc.ts';
import type { Log } from './log.ts';

/** The compiler calls these by itself. */
const ARITHMETIC = /^__\w+[sdtx][fic]\d?$|^__cxa_atexit$/;

/** These are macros, so no code asks for them. To export `fstatat64` would put musl's `fstatat` in place of ours. */
const LARGE_FILE_ALIAS = /^#define \w+64\w* /gm;

export const EXPORT_FLAGS_FILE = 'export-flags';

/** Leaves out each object that defines a name which an earlier one has, such as a part of musl that we replace. */
function linkableNames(listing: string): string[] {
  const objects = new Map<string, [name: string, isWeak: boolean][]>();
  for (const [, object, name, type] of listing.matchAll(/^(.*): (\w+) (\w) /gm))
    objects.set(object, [...(objects.get(object) ?? []), [name, /[wv]/i.test(type)]]);
  const strong = new Set<string>();
  const names = new Set<string>();
  for (const symbols of objects.values()) {
    if (symbols.some(([name, isWeak]): boolean => !isWeak && strong.has(name))) continue;
    for (const [name, isWeak] of symbols) {
      names.add(name);
      if (!isWeak) strong.add(name);
    }
  }
  return [...names];
}

/** The linker's flags that put all of the libc's public names into a program, for its side modules to use. */
export function libcNames(libc: Libc): Stage {
  return stage({
    owner: 'libc',
    step: 'names',
    inputs: [libc.key, contentOf(import.meta.filename)],
    needs: [libc],
    brief: true,
    async run(folder: string, log: Log): Promise<void> {
      await log.shell(['llvm-nm-19 -gUAP $INPUTS >defined'], folder, { INPUTS: libc.linkInputs.join(' ') });
      const headers = filesIn(join(SYSROOT, 'include')).map((name: string): string =>
        readFileSync(join(SYSROOT, 'include', name), 'latin1'),
      );
      const declared = new Set(headers.join('\n').replace(LARGE_FILE_ALIAS, '').match(/\w+/g));
      const names = linkableNames(readFileSync(join(folder, 'defined'), 'utf8')).filter(
        (name: string): boolean => declared.has(name) || ARITHMETIC.test(name),
      );
      writeFileSync(
        join(folder, EXPORT_FLAGS_FILE),
        names.map((name: string): string => `--export=${name}\n`).join(''),
      );
    },
  });
}

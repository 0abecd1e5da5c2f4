import { INCLUDED_REGEX, inBin, type Recipe } from '../../driver/recipe.ts';
import coreutils from '../coreutils/recipe.ts';

const tar = {
  name: 'tar',
  source: { debian: 'tar', version: '1.34' },
  answersFrom: coreutils,
  configure: [
    '--with-lzma=xz',
    '--without-selinux',
    '--without-posix-acls',
    '--without-xattrs',
    INCLUDED_REGEX,
    'RSH=/usr/bin/rsh',
  ],
  build: ['make -C gnu', 'make -C lib', 'make -C src'],
  programs: inBin('tar', 'src/tar'),
} satisfies Recipe;

export default tar;

/** tar's gnulib, for small GNU programs whose own would take longer to configure than they take to build. */
export const gnulib: Recipe = { ...tar, provides: { headers: ['gnu', '.'], archives: ['gnu'] } };

/** Writes the `config.h` that goes with `gnulib`, with another package's names for itself. */
export function gnulibConfig(names: Readonly<Record<string, string>>): string {
  const defines = Object.entries(names).map(([name, text]: [string, string]): string => `'#define ${name} "${text}"'`);
  return `{ grep -vE '^#define (PACKAGE|VERSION)' "$BUILT_tar/config.h"; printf '%s\\n' ${defines.join(' ')}; } >config.h`;
}

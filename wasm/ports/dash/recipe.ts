import { inBin, type Recipe } from '../../driver/recipe.ts';
import coreutils from '../coreutils/recipe.ts';

export default {
  name: 'dash',
  source: { debian: 'dash', version: '0.5.12' },
  deferred: true,
  answersFrom: coreutils,
  // As Debian's.
  configure: ['--disable-fnmatch', '--disable-lineno', '--disable-glob'],
  patches: ['0001-hint-at-missing-programs.patch'],
  // Debian adds priv.c to Makefile.am alone.
  build: [String.raw`sed -Ei 's/parser(\.c|\.\$\(OBJEXT\))/& priv\1/' src/Makefile`, 'make'],
  programs: inBin('dash', 'src/dash'),
} satisfies Recipe;

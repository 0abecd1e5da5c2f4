import type { Recipe } from '../../driver/recipe.ts';

export default {
  name: 'zlib',
  source: { debian: 'zlib', version: '1.2.13' },
  cflags: ['-DHAVE_UNISTD_H', '-DHAVE_STDARG_H'],
  build: ['make -f Makefile.in CC=$CC CFLAGS= AR=$AR RANLIB=$RANLIB libz.a'],
  provides: { headers: ['.'], archives: ['.'] },
} satisfies Recipe;

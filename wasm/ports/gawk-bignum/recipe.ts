import type { Recipe } from '../../driver/recipe.ts';
import gawk from '../gawk/recipe.ts';
import mpfr from '../mpfr/recipe.ts';

// What `gawk -M` runs: gawk's configured and patched source again, with MPFR.

export default {
  name: 'gawk-bignum',
  source: gawk.source,
  deferred: true,
  libraries: [gawk, mpfr],
  cflags: [...gawk.cflags, '-Oz', '-DHAVE_MPFR'],
  build: [
    'cp -a "$BUILT_gawk"/. .; rm -r gawk *.o support/*.[oa] linked found library extensions.def',
    ...gawk.build.map((command: string): string => command.replace('make gawk', 'make gawk LIBMPFR="-lmpfr -lgmp"')),
  ],
  stackBytes: gawk.stackBytes,
  programs: { '/usr/libexec/gawk-bignum': 'gawk' },
} satisfies Recipe;

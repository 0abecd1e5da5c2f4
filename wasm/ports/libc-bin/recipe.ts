import { LIBC_SOURCES } from '../../driver/libc.ts';
import { besideRecipe } from '../../driver/own-files.ts';
import { fromFolder, keepOnly, type Recipe } from '../../driver/recipe.ts';
import { gnulib } from '../tar/recipe.ts';

const USED = 'COPYING.LIB version.h iconv/iconv_prog.c posix/getconf.c';
const EMPTY_HEADERS = 'charmap.h gconv_int.h gconv_charset.h iconv_prog.h iconvconfig.h posix-conf-vars.h';
const COMPILE = '$CC -I. -Iempty -include glibc.h';

export default {
  name: 'libc-bin',
  source: LIBC_SOURCES.glibc,
  // For gnulib's argp and error, which musl lacks.
  libraries: [gnulib],
  prepare: [keepOnly(USED)],
  patches: ['0001-convert-with-iconv-alone.patch'],
  ownFiles: [
    besideRecipe('libc-bin', [
      'glibc.h',
      'charsets.c',
      'write-charsets.c',
      'write-transliterations.c',
      'getent',
      'locale.c',
    ]),
  ],
  build: [
    `mkdir empty bin; cp getent bin; cd empty; touch ${EMPTY_HEADERS}`,
    'for name in charsets transliterations; do $CC_FOR_BUILD -O2 write-$name.c -o write-$name; done',
    './write-transliterations >transliterations.h',
    'mkdir -p gconv/multibyte; cd gconv; iconv -l | ../write-charsets >names; mv multibyte ..',
    `${COMPILE} iconv/iconv_prog.c charsets.c -o bin/iconv -lgnu`,
    // Each variable stands only if the libc has its number.
    String.raw`sed -Ezi 's/\{ "\w+",\s*(\w+),\s*\w+ \},/\n#ifdef \1\n&\n#endif\n/g' posix/getconf.c`,
    `${COMPILE} posix/getconf.c -o bin/getconf -lgnu`,
    `${COMPILE} locale.c -o bin/locale -lgnu`,
  ],
  programs: fromFolder('bin', 'getconf iconv locale'),
  files: fromFolder('bin', 'getent'),
  trees: { '/usr/lib/gconv': 'gconv', '/usr/lib/gconv/multibyte': 'multibyte' },
} satisfies Recipe;

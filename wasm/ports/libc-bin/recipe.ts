import { LIBC_SOURCES } from '../../driver/libc.ts';
import { besideRecipe } from '../../driver/own-files.ts';
import { fromFolder, keepOnly } from '../../driver/recipe.ts';
import { together } from '../../driver/together.ts';
import { gnulib } from '../tar/recipe.ts';

const USED = 'COPYING.LIB version.h iconv/iconv_prog.c posix/getconf.c';
const EMPTY_HEADERS = 'charmap.h gconv_int.h gconv_charset.h iconv_prog.h iconvconfig.h posix-conf-vars.h';
const COMPILE = '$CC -I. -Iempty -include glibc.h';

export default together(
  {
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
      `${COMPILE} -c iconv/iconv_prog.c charsets.c`,
      // Each variable stands only if the libc has its number.
      String.raw`sed -Ezi 's/\{ "\w+",\s*(\w+),\s*\w+ \},/\n#ifdef \1\n&\n#endif\n/g' posix/getconf.c`,
      `${COMPILE} -c posix/getconf.c locale.c`,
    ],
    files: fromFolder('bin', 'getent'),
    trees: { '/usr/lib/gconv': 'gconv', '/usr/lib/gconv/multibyte': 'multibyte' },
  },
  { getconf: 'getconf.o', iconv: 'iconv_prog.o', locale: 'locale.o' },
  'charsets.o -lgnu',
);

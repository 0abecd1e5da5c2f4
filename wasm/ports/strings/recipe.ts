import { besideRecipe } from '../../driver/own-files.ts';
import { inBin, keepOnly, type Recipe } from '../../driver/recipe.ts';

const VERSION = '2.40';
const LIBIBERTY = 'argv safe-ctype xexit xmalloc xstrdup'.replace(/\S+/g, 'libiberty/$&.c');
const FOUND = 'DECL_BASENAME STDLIB_H STRING_H SYS_STAT_H UNISTD_H'.replace(/\w+/g, '-DHAVE_$&');

export default {
  name: 'strings',
  source: { debian: 'binutils', version: VERSION },
  deferred: true,
  prepare: [keepOnly(`binutils/strings.c include/*.h ${LIBIBERTY}`)],
  patches: ['0001-do-without-bfd.patch'],
  ownFiles: [besideRecipe('strings', ['without-bfd.h'])],
  cflags: ['-Os', '-I.', '-idirafterinclude', '-D_GNU_SOURCE'],
  build: [`$CC ${FOUND} '-DVERSION="${VERSION}"' binutils/strings.c ${LIBIBERTY} -o strings`],
  programs: inBin('strings', 'strings'),
} satisfies Recipe;

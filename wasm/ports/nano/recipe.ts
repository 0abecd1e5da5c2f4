import { inBin, type Recipe } from '../../driver/recipe.ts';
import coreutils from '../coreutils/recipe.ts';
import ncurses from '../ncurses/recipe.ts';

export default {
  name: 'nano',
  source: { debian: 'nano', version: '7.2' },
  libraries: [ncurses],
  answersFrom: coreutils,
  configure: [
    '--enable-utf8',
    '--disable-libmagic',
    'NCURSESW_CFLAGS=-D_GNU_SOURCE',
    'NCURSESW_LIBS=-lncursesw -ltinfo',
  ],
  // With __linux__, it would include the header of Linux's console.
  cflags: ['-Oz', '-U__linux__'],
  build: ['make -C lib', 'make -C src'],
  programs: inBin('nano', 'src/nano'),
  links: inBin('editor', 'nano'),
} satisfies Recipe;

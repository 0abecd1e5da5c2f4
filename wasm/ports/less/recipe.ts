import { inBin, type Recipe } from '../../driver/recipe.ts';
import ncurses from '../ncurses/recipe.ts';

export default {
  name: 'less',
  source: { debian: 'less', version: '590' },
  libraries: [ncurses],
  configure: ['--with-regex=gnu', '--with-editor=/usr/bin/editor'],
  cflags: ['-Oz'],
  build: ['make less'],
  looseFunctionPointers: true,
  programs: inBin('less', 'less'),
  links: inBin('more pager', 'less'),
} satisfies Recipe;

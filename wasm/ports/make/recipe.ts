import { AUTORECONF, inBin, type Recipe } from '../../driver/recipe.ts';
import coreutils from '../coreutils/recipe.ts';

export default {
  name: 'make',
  source: { debian: 'make-dfsg', version: '4.3' },
  ...AUTORECONF,
  tools: [...AUTORECONF.tools, 'pkgconf'],
  answersFrom: coreutils,
  configure: ['--without-guile', '--disable-load', '--disable-posix-spawn', 'make_cv_sys_gnu_glob=no'],
  cflags: ['-Oz'],
  build: ['make -C lib', 'make make'],
  looseFunctionPointers: true,
  programs: inBin('make', 'make'),
  links: inBin('gmake', 'make'),
} satisfies Recipe;

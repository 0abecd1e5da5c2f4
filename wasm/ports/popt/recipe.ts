import { archiveOf, type Recipe } from '../../driver/recipe.ts';

const FOUND = 'FNMATCH_H GLOB_H MBSRTOWCS SETUID STPCPY STRERROR VASPRINTF'.replace(/\w+/g, '-DHAVE_$&');

export default {
  name: 'popt',
  source: { debian: 'popt', version: '1.19' },
  optional: true,
  cflags: ['-Oz', '-Isrc', '-D_GNU_SOURCE', '-includeconfig.h', ...FOUND.split(' ')],
  build: [
    `printf '#define %s\\n' 'PACKAGE "popt"' 'POPT_SYSCONFDIR "/etc"' >config.h`,
    archiveOf('libpopt.a', { src: 'popt poptconfig popthelp poptint poptparse' }),
  ],
  provides: { headers: ['src'], archives: ['.'] },
} satisfies Recipe;

import { inBin, type Recipe } from '../../driver/recipe.ts';

export default {
  name: 'netcat',
  source: { debian: 'netcat-openbsd', version: '1.219' },
  patches: ['0001-do-without-libbsd.patch'],
  cflags: ['-I.', '-D_GNU_SOURCE'],
  build: [
    'mkdir -p bsd linux; touch bsd/readpassphrase.h bsd/stdlib.h bsd/string.h linux/in6.h',
    '$CC -include without-libbsd.h -o nc netcat.c atomicio.c socks.c',
  ],
  programs: inBin('nc netcat', 'nc'),
} satisfies Recipe;

import { inBin, type Recipe } from '../../driver/recipe.ts';

const VERSION = '23.6';

export default {
  name: 'psmisc',
  source: { debian: 'psmisc', version: VERSION },
  cflags: ['-Oz', '-DHAVE_LOCALE_H', '-DHAVE_RPMATCH'],
  build: [
    // As its Makefile does. With glibc, SIGIO is only another name for SIGPOLL.
    String.raw`$CC -E -dM src/signames.c | sort -n -k 3 |
      sed -nE '/SIGIO /d; s/^#define SIG([A-Z]+[0-9]*) ([0-9]{1,2})$/{ \2, "\1" },/p' >src/signames.h`,
    `$CC -D_GNU_SOURCE= '-DVERSION="${VERSION}"' src/killall.c src/signals.c -o killall`,
  ],
  programs: inBin('killall', 'killall'),
} satisfies Recipe;

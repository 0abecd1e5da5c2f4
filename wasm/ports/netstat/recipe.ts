import { LINK_KERNEL_HEADERS, type Recipe } from '../../driver/recipe.ts';

const FEATURES = 'AFUNIX AFINET AFINET6 HWETHER';

export default {
  name: 'netstat',
  source: { debian: 'net-tools', version: '2.10' },
  optional: true,
  cflags: ['-Oz', '-D_GNU_SOURCE'],
  build: [
    LINK_KERNEL_HEADERS,
    `printf '#define HAVE_%s 1\\n' ${FEATURES} >config.h; touch config.make`,
    'make -o config.h version.h',
    '$CC -I. -Iinclude -Ilib -idirafter kernel netstat.c statistics.c lib/*.c -o netstat',
  ],
} satisfies Recipe;

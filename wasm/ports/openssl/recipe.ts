import type { Recipe } from '../../driver/recipe.ts';

/** Debian leaves out the first four. The rest are not portable C, or need shared libraries or locked memory. */
const WITHOUT = 'idea mdc2 rc5 ssl3 afalgeng asm async dso engine module secure-memory shared tests';

export default {
  name: 'openssl',
  source: { debian: 'openssl', version: '3.0' },
  optional: true,
  tools: ['perl'],
  prepare: [
    `perl Configure linux-generic32 --prefix=/usr --openssldir=/usr/lib/ssl enable-rfc3779 --with-rand-seed=getrandom \
      ${WITHOUT.replace(/\S+/g, 'no-$&')}`,
    // Its locks need only the libc. With this flag, clang would ask for shared memory.
    'sed -i "s/ *-pthread//" Makefile',
  ],
  // It asks the kernel for random bytes only under this old name.
  cflags: ['-Os', '-D__linux'],
  build: ['make build_generated', 'make apps/openssl'],
  provides: { headers: ['include'], archives: ['.'] },
} satisfies Recipe;

import { LIBC_SOURCES } from '../../driver/libc.ts';
import type { Recipe } from '../../driver/recipe.ts';

// The libc has the rest of en_US.UTF-8 built in, and offers that locale wherever this folder is.

export default {
  name: 'locales',
  source: LIBC_SOURCES.glibc,
  prepare: ['find . -mindepth 1 -maxdepth 1 ! -name localedata -exec rm -r {} +'],
  build: [
    'I18NPATH=localedata localedef -i en_US -f UTF-8 ./compiled',
    'mkdir en_US.utf8; mv compiled/LC_COLLATE en_US.utf8; rm -r localedata',
  ],
  trees: { '/usr/lib/locale/en_US.utf8': 'en_US.utf8' },
} satisfies Recipe;

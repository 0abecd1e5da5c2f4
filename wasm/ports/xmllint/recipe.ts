import type { Recipe } from '../../driver/recipe.ts';

const WITHOUT = 'ftp http lzma modules python threads zlib';

export default {
  name: 'xmllint',
  source: { debian: 'libxml2', version: '2.9.14' },
  optional: true,
  configure: WITHOUT.split(' ').map((name: string): string => `--without-${name}`),
  cflags: ['-Os'],
  build: ['make xmllint'],
} satisfies Recipe;

import type { Recipe } from '../../driver/recipe.ts';
import coreutils from '../coreutils/recipe.ts';

export default {
  name: 'cpio',
  source: { debian: 'cpio', version: '2.13' },
  optional: true,
  answersFrom: coreutils,
  configure: ['--with-rmt=/usr/sbin/rmt'],
  cflags: ['-Os'],
  build: ['make -C gnu', 'make -C lib', 'make -C src'],
} satisfies Recipe;

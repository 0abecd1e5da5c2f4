import { fromFolder, type Recipe } from '../../driver/recipe.ts';
import coreutils from '../coreutils/recipe.ts';

export default {
  name: 'diffutils',
  source: { debian: 'diffutils', version: '3.8' },
  answersFrom: coreutils,
  configure: ['PR_PROGRAM=/usr/bin/pr'],
  patches: ['0001-say-byte-without-translations.patch'],
  // gnulib's stack overflow handler takes any Linux for one on a processor that it knows.
  cflags: ['-U__linux__'],
  build: ['make -C lib', 'make -C src'],
  programs: fromFolder('src', 'cmp diff diff3 sdiff'),
} satisfies Recipe;

import { AUTORECONF, type Recipe } from '../../driver/recipe.ts';

export default {
  name: 'oniguruma',
  source: { debian: 'libonig', version: '6.9.8' },
  ...AUTORECONF,
  configure: [],
  build: ['make -C src libonig.la'],
  provides: { headers: ['src'], archives: ['src/.libs'] },
} satisfies Recipe;

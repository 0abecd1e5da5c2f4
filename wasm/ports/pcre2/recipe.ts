import { MAKE_GENERATED, type Recipe } from '../../driver/recipe.ts';

export default {
  name: 'pcre2',
  source: { debian: 'pcre2', version: '10.42' },
  configure: ['--disable-jit'],
  build: [MAKE_GENERATED, 'make libpcre2-8.la'],
  provides: { headers: ['src'], archives: ['.libs'] },
} satisfies Recipe;

import { inBin, type Recipe } from '../../driver/recipe.ts';

export default {
  name: 'xxd',
  source: { debian: 'vim', version: '9.0.1378' },
  patches: ['0001-count-in-64-bits.patch'],
  build: ['$CC -DUNIX src/xxd/xxd.c -o xxd'],
  programs: inBin('xxd', 'xxd'),
} satisfies Recipe;

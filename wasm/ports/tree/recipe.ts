import { inBin, type Recipe } from '../../driver/recipe.ts';

export default {
  name: 'tree',
  source: { debian: 'tree', version: '2.1.0' },
  cflags: ['-Oz'],
  build: ['make CC=$CC tree'],
  looseFunctionPointers: true,
  programs: inBin('tree', 'tree'),
} satisfies Recipe;

import { inBin, type Recipe } from '../../driver/recipe.ts';

export default {
  name: 'which',
  source: { debian: 'debianutils', version: '5.23', suite: 'trixie' },
  build: ['cp which.debianutils which'],
  files: inBin('which', 'which'),
} satisfies Recipe;

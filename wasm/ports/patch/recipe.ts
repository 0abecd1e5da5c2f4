import { inBin, type Recipe } from '../../driver/recipe.ts';
import coreutils from '../coreutils/recipe.ts';

export default {
  name: 'patch',
  source: { debian: 'patch', version: '2.7.6' },
  answersFrom: coreutils,
  configure: ['--disable-xattr', 'ac_cv_path_ED=ed'],
  cflags: ['-Oz'],
  build: ['make -C lib', 'make -C src'],
  programs: inBin('patch', 'src/patch'),
} satisfies Recipe;

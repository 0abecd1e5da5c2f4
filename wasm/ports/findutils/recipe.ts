import { fromFolder, type Recipe } from '../../driver/recipe.ts';
import coreutils from '../coreutils/recipe.ts';

export default {
  name: 'findutils',
  source: { debian: 'findutils', version: '4.9.0' },
  answersFrom: coreutils,
  configure: ['--enable-d_type-optimisation', '--without-selinux'],
  patches: ['0001-take-the-locales-yes.patch'],
  build: ['make -C gl', 'make -C lib', 'make -C find find', 'make -C xargs xargs'],
  programs: { ...fromFolder('find', 'find'), ...fromFolder('xargs', 'xargs') },
} satisfies Recipe;

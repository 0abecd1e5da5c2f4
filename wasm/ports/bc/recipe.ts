import { fromFolder, type Recipe } from '../../driver/recipe.ts';

export default {
  name: 'bc',
  source: { debian: 'bc', version: '1.07.1' },
  tools: ['bc', 'ed'],
  configure: ['--without-readline'],
  patches: ['0001-declare-error-checks.patch'],
  cflags: ['-DDOT_IS_LAST', '-DDONTEXIT'],
  build: [
    'make -C lib',
    // bc compiles its own maths library. The machine's bc is the same version, and can run here.
    `cd bc; bc -c libmath.b </dev/null >libmath.h; sh ./fix-libmath_h; make -o libmath.h bc`,
    'make -C dc dc',
  ],
  looseFunctionPointers: true,
  programs: { ...fromFolder('bc', 'bc'), ...fromFolder('dc', 'dc') },
} satisfies Recipe;

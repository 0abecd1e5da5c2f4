import { keepOnly, type Recipe } from '../../driver/recipe.ts';

// numpy's headers. They are apart from the numpy recipe, so that a change to that does not compile pandas again.

/** numpy's build writes these. Debian's differ from ours only in the size of a pointer. */
const GENERATED = '/usr/lib/python3/dist-packages/numpy/core/include/numpy/_*.h';

export default {
  name: 'libnumpy',
  source: { debian: 'numpy', version: '1.24.2' },
  optional: true,
  tools: ['python3-numpy'],
  prepare: [keepOnly('numpy/core/include')],
  patches: ['0001-give-long-64-bits.patch'],
  build: [`cd numpy/core/include/numpy; cp ${GENERATED} .; sed -i '/INTPTR_T/s/8/4/' _numpyconfig.h`],
  provides: { headers: ['numpy/core/include'], archives: [] },
} satisfies Recipe;

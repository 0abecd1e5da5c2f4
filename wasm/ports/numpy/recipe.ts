import { besideRecipe } from '../../driver/own-files.ts';
import { BUILTINS } from '../../driver/toolchain.ts';
import libnumpy from '../libnumpy/recipe.ts';
import { BUILD_PYTHON } from '../libpython/recipe.ts';
import { extension } from '../python-data/extension.ts';

export default extension({
  name: 'numpy',
  source: libnumpy.source,
  tools: ['cython3'],
  prepare: [`PYTHONHASHSEED=0 ${BUILD_PYTHON} tools/cythonize.py numpy/random`],
  patches: [
    '../libnumpy/0001-give-long-64-bits.patch',
    '0001-give-long-64-bits.patch',
    '0002-index-with-64-bits.patch',
    '0003-treat-floats-as-x86.patch',
  ],
  ownFiles: [besideRecipe('numpy', ['x86_floats.h'])],
  before: [
    'mv x86_floats.h numpy/core/src/common',
    // Its probes cannot tell that the libc lacks a function.
    `sed -i 's/"backtrace", //' numpy/core/setup_common.py`,
    // musl's inverse functions of complex numbers lose digits, and take the wrong side of a cut. numpy has its own.
    `sed -Ei 's/"ca(sin|cos|tan)h?",//g' numpy/core/setup_common.py`,
    'export NPY_BLAS_ORDER= NPY_LAPACK_ORDER=',
    // With arithmetic of its own, `longdouble` keeps all the bits that `finfo` says it has.
    `export LDFLAGS=${BUILTINS}`,
  ],
  setup: 'build -j $JOBS --disable-optimization',
});

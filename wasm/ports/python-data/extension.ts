import { besideRecipe } from '../../driver/own-files.ts';
import type { Recipe } from '../../driver/recipe.ts';
import libcxx, { CXX_FLAGS } from '../libcxx/recipe.ts';
import libpython, { BUILD_PYTHON } from '../libpython/recipe.ts';
import { DIST_PACKAGES } from '../python/trees.ts';

/** What differs between the Python packages that have C, C++ or Cython. */
export interface Extension extends Omit<Recipe, 'build'> {
  /** Shell commands that run before its setup.py, in the same shell. */
  readonly before?: readonly string[];
  /** The commands and options that make its setup.py build. */
  readonly setup?: string;
}

/** Shows the build machine's Python how ours was configured, and gives it our compiler. */
const CROSS_COMPILE = `export PYTHONPATH="$BUILT_libpython/$(cat "$BUILT_libpython/pybuilddir.txt")" PYTHONHASHSEED=0 \
  _PYTHON_SYSCONFIGDATA_NAME=_sysconfigdata__linux_ _PYTHON_HOST_PLATFORM=linux-wasm32 SETUPTOOLS_USE_DISTUTILS=stdlib \
  CC="$PWD/extension-cc" CXX="$PWD/extension-cc" LDSHARED="$PWD/extension-cc -shared" CXX_FLAGS="${CXX_FLAGS}" \
  JOBS=\${MAKEFLAGS#-j}`;
/** In the build's cache, so that a changed patch compiles only its own files again. */
const KEEP_OBJECTS = 'export CCACHE_DIR="$PWD/../../ccache" CCACHE_COMPILERCHECK="string:$WASM_CFLAGS"';

/** For `before`: lets setup.py import one of the recipe's `packages`. */
export const importable = (name: string): string => `PYTHONPATH="$PYTHONPATH:$PACKAGES/${name}${DIST_PACKAGES}"`;

/** A recipe that runs a package's setup.py. Its folder `site` then has what belongs in dist-packages. */
export function extension({ before = [], setup = 'build -j $JOBS', ...recipe }: Extension): Recipe {
  const install =
    'install --single-version-externally-managed --root=. --no-compile --install-lib=/site --prefix=/rest';
  return {
    ...recipe,
    optional: true,
    tools: ['ccache', 'python3-setuptools', ...(recipe.tools ?? [])],
    libraries: [libpython, libcxx, ...(recipe.libraries ?? [])],
    ownFiles: [besideRecipe('python-data', ['adapt-methods.awk', 'extension-cc']), ...(recipe.ownFiles ?? [])],
    build: [[CROSS_COMPILE, KEEP_OBJECTS, ...before, `${BUILD_PYTHON} setup.py ${setup} ${install}`].join('\n')],
  };
}

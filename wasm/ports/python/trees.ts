import { BUILD_TIME } from '../../../src/fs/image/system-image.ts';
import { BUILD_PYTHON } from '../libpython/recipe.ts';

// Shell commands that fill folders with Python's modules.

export const DIST_PACKAGES = '/usr/lib/python3/dist-packages';

/** Copies the modules of those of a recipe's `packages` that the file BUNDLED lists. */
export const copyBundled = (tree: string): string =>
  // A .pth file would run at every start. setuptools has one, and does the same when it is imported.
  `for name in $(cat BUNDLED); do cp -rL "$PACKAGES/$name"${DIST_PACKAGES}/. ${tree}; done
  find ${tree} -regex '.*[.]\\(so\\|exe\\|pth\\)' -delete`;

/** For a tree that will be at `path`. Bytecode is good while its source has the time that the image gives it. */
export const compile = (tree: string, path: string): string =>
  `find ${tree} -name '*.py' -exec touch -d @${BUILD_TIME.sec} {} +
  PYTHONHASHSEED=0 ${BUILD_PYTHON} -m compileall -q -j0 --invalidation-mode timestamp -d ${path} ${tree}`;

import libnumpy from '../libnumpy/recipe.ts';
import { BUILD_PYTHON } from '../libpython/recipe.ts';
import { extension } from '../python-data/extension.ts';

const VERSION = '1.5.3';

export default extension({
  name: 'pandas',
  source: { debian: 'pandas', version: VERSION },
  tools: ['cython3'],
  libraries: [libnumpy],
  // Any command of its setup.py runs Cython, which takes minutes.
  prepare: [`PYTHONHASHSEED=0 ${BUILD_PYTHON} setup.py --version build -j $(nproc)`],
  patches: ['0001-keep-positions-at-32-bits.patch'],
  // As Debian's rules do.
  before: [`echo "version = '${VERSION}'" >pandas/__version.py`],
  cflags: ['-O1'],
});

import freetype from '../freetype/recipe.ts';
import libnumpy from '../libnumpy/recipe.ts';
import { extension } from '../python-data/extension.ts';
import qhull from '../qhull/recipe.ts';

const VERSION = '3.6.3';

export default extension({
  name: 'matplotlib',
  source: { debian: 'matplotlib', version: VERSION },
  tools: ['python3-certifi', 'python3-setuptools-scm'],
  libraries: [freetype, libnumpy, qhull],
  patches: ['0001-take-long-for-long-long.patch'],
  cflags: ['-Os', '-Wno-register'],
  before: [
    `export SETUPTOOLS_SCM_PRETEND_VERSION=${VERSION}`,
    "printf '[libs]\\nsystem_freetype = true\\nsystem_qhull = true\\nenable_lto = false\\n' >mplsetup.cfg",
    // Debian moves the default settings to /etc.
    'patch -Rp1 <debian/patches/20_matplotlibrc_path_search_fix.patch',
    'rm -r lib/matplotlib/mpl-data/sample_data',
    'export CPPFLAGS=-D_LIBCPP_ENABLE_CXX17_REMOVED_RANDOM_SHUFFLE',
  ],
  // In parallel, its modules would share objects that they compile differently.
  setup: 'build',
});

import { besideRecipe } from '../../driver/own-files.ts';
import type { Recipe } from '../../driver/recipe.ts';
import contourpy from '../contourpy/recipe.ts';
import kiwisolver from '../kiwisolver/recipe.ts';
import libcxxabi from '../libcxxabi/recipe.ts';
import matplotlib from '../matplotlib/recipe.ts';
import numpy from '../numpy/recipe.ts';
import pandas from '../pandas/recipe.ts';
import pillow from '../pillow/recipe.ts';
import python from '../python/recipe.ts';
import { compile, copyBundled } from '../python/trees.ts';

// Gathers Python's libraries for data into one npm package.

const EXTENSIONS = [contourpy, kiwisolver, matplotlib, numpy, pandas, pillow];
/** These are pure Python, so Debian's packages are their source. */
const PURE = 'cycler dateutil et-xmlfile fonttools openpyxl pyparsing tz'.replace(/\S+/g, 'python3-$&');
/** Headers that are compiled in. */
const HEADERS = 'pybind11-dev python3-cppy';

/** Debian's Python searches it, and has nothing there. */
export const SITE = '/usr/lib/python3.11/dist-packages';
/**
 * Each is loaded when first entered, and one that is inside another comes first. Every start loads what is left. Each
 * folder on the way to a side module must be here: it exists from the start, so nothing else would load its other files.
 */
const FOLDERS =
  `PIL contourpy dateutil fontTools kiwisolver matplotlib/backends matplotlib/mpl-data matplotlib mpl_toolkits
  numpy/core numpy/distutils numpy/f2py numpy/fft numpy/linalg numpy/random numpy openpyxl pandas/_libs/tslibs
  pandas/_libs/window pandas/_libs pandas/io/sas pandas/io pandas pyparsing pytz`.split(/\s+/);
const treeOf = (folder: string): string => `trees/${folder.replaceAll('/', '.')}`;

const UNUSED = [
  '-name tests',
  '-name __pycache__',
  ...'a c cpp pxd pxi pyi pyx'.split(' ').map((ending: string): string => `-name '*.${ending}'`),
];

export default {
  name: 'python-data',
  source: numpy.source,
  optional: true,
  extends: python.name,
  packages: PURE.split(' '),
  libraries: [python, libcxxabi, ...EXTENSIONS],
  prepare: ['rm -rf ./*'],
  ownFiles: [besideRecipe('numpy', ['float_flags.c'])],
  build: [
    '$CC "$BUILT_python/python3.11" float_flags.c -o python3.11',
    `mkdir -p modules trees/site; echo ${PURE} >BUNDLED; ${copyBundled('trees/site')}`,
    `echo ${HEADERS} >>BUNDLED`,
    // It would read the version from a file that our tzdata lacks.
    `sed -i 's/= _read_olson_version()/= "unknown"/' trees/site/pytz/__init__.py`,
    ...EXTENSIONS.map(({ name }: Recipe): string => `cp -r "$BUILT_${name}/site/." trees/site`),
    `cd trees/site; find . \\( ${UNUSED.join(' -o ')} -o -name '*.pth' \\) -prune -exec rm -r {} +`,
    `cd trees/site; find . -name '*.so' -exec cp --parents -t ../../modules {} ';' -delete`,
    `find modules -type f -print0 | xargs -0 -n1 -P$(nproc) "$BUILT_libcxxabi/link-c++"`,
    compile('trees/site', SITE),
    ...FOLDERS.map((folder: string): string => `mv trees/site/${folder} ${treeOf(folder)}`),
  ],
  shippedPackages: 'BUNDLED',
  // The same interpreter, linked to load side modules. That makes it larger and slower, so python's own is not.
  dlopen: true,
  threads: python.threads,
  stackBytes: python.stackBytes,
  twinned: python.twinned,
  programs: python.programs,
  sideModuleFolders: { [SITE]: 'modules' },
  trees: {
    [SITE]: 'trees/site',
    ...Object.fromEntries(FOLDERS.map((folder: string): string[] => [`${SITE}/${folder}`, treeOf(folder)])),
  },
} satisfies Recipe;

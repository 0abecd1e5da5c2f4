import { besideRecipe } from '../../driver/own-files.ts';
import { inBin, type Recipe } from '../../driver/recipe.ts';
import bzip2 from '../bzip2/recipe.ts';
import libpython, { BUILD_PYTHON } from '../libpython/recipe.ts';
import ncurses from '../ncurses/recipe.ts';
import openssl from '../openssl/recipe.ts';
import readline from '../readline/recipe.ts';
import sqlite from '../sqlite/recipe.ts';
import xz from '../xz/recipe.ts';
import zlib from '../zlib/recipe.ts';
import { bundled } from './bundled.ts';
import { compile } from './trees.ts';

const LIBRARY = '/usr/lib/python3.11';
const NO_COMPILER = '/usr/libexec/no-compiler';

/** Each is loaded when first entered. `__pycache__` has the bytecode of the modules that are in no package. */
const FOLDERS =
  `__pycache__ asyncio collections concurrent ctypes curses dbm distutils email encodings ensurepip html http importlib json
  logging multiprocessing pydoc_data re sqlite3 tomllib unittest urllib venv wsgiref xml xmlrpc zoneinfo`.split(/\s+/);

/** What libpython's `configure` would have found, had it been shown these libraries. */
const FOUND = `PY_SQLITE_HAVE_SERIALIZE HAVE_ZLIB_COPY HAVE_RL_APPEND_HISTORY HAVE_RL_CATCH_SIGNAL
  HAVE_RL_COMPLETION_APPEND_CHARACTER HAVE_RL_COMPLETION_DISPLAY_MATCHES_HOOK HAVE_RL_COMPLETION_MATCHES
  HAVE_RL_COMPLETION_SUPPRESS_APPEND HAVE_RL_PRE_INPUT_HOOK HAVE_RL_RESIZE_TERMINAL HAVE_NCURSES_H HAVE_NCURSESW
  HAVE_CURSES_FILTER HAVE_CURSES_HAS_KEY HAVE_CURSES_IMMEDOK HAVE_CURSES_IS_PAD HAVE_CURSES_IS_TERM_RESIZED
  HAVE_CURSES_RESIZETERM HAVE_CURSES_RESIZE_TERM HAVE_CURSES_SYNCOK HAVE_CURSES_TYPEAHEAD HAVE_CURSES_USE_ENV
  HAVE_CURSES_WCHGAT HAVE_TERM_H WINDOW_HAS_FLAGS MVWDELCH_IS_EXPRESSION NCURSES_WIDECHAR`.replace(
  /\s*(\S+)/g,
  ' -D$1',
);

const MODULES = `_bz2module _ctypes/_ctypes _ctypes/callproc _ctypes/cfield _ctypes/stgdict _curses_panel _cursesmodule
  _hashopenssl _lzmamodule _multiprocessing/posixshmem _sqlite/* _ssl readline zlibmodule`;
const C_FILES = `Programs/python.c p*.c${MODULES.replace(/\s*(\S+)/g, ' Modules/$1.c')}`;

const freeze = (name: string, file: string): string =>
  `${BUILD_PYTHON} Programs/_freeze_module.py ${name} Lib/encodings/${file}.py Programs/${name}.h`;

const INTERPRETER = [
  freeze('encodings', '__init__'),
  freeze('encodings.aliases', 'aliases'),
  freeze('encodings.utf_8', 'utf_8'),
  // As on Debian. CPython's tests of other modules import it.
  '$CC -c Modules/_testcapimodule.c',
  `cp "$BUILT_ncurses"/panel/p*.c .; objects=$(ls ${C_FILES} | sed 's/c$/o/')
  make -f /dev/null CC=$CC $objects \
    CFLAGS="-DNDEBUG -fwrapv -DPy_BUILD_CORE_BUILTIN ${FOUND} -I. -I$BUILT_ncurses/ncurses -I$BUILT_ncurses/panel"
  $CC $objects _testcapimodule.o \
    -lpython3.11 -lmpdec -lexpat -lbz2 -llzma -lsqlite3 -lreadline -lncursesw -ltinfo -lssl -lcrypto -lz -o python3.11`,
];

const STANDARD_LIBRARY = [
  `mkdir -p trees/stdlib/lib-dynload; cp LICENSE trees/stdlib/LICENSE.txt
  cd Lib; rm -r turtle.py ctypes/test ctypes/macholib unittest/test distutils/tests ensurepip/_bundled; mkdir -p __pycache__; cp -r *.py ${FOLDERS.join(' ')} ../trees/stdlib`,
  `sed -E "s|[^ '=]*/libpython-configure-[0-9a-f]+|/usr/src/python|g; s#'(wasm-cc|c[+][+])#'${NO_COMPILER}#
    s|('WHEEL_PKG_DIR': ')|&${bundled.wheels}|" "$BUILT_libpython"/build/*/_sysconfigdata*.py \
    > trees/stdlib/_sysconfigdata__.py`,
  compile('trees/stdlib', LIBRARY),
  `cd trees/stdlib; mv ${FOLDERS.join(' ')} ..`,
];

export default {
  name: 'python',
  source: libpython.source,
  optional: true,
  tools: bundled.tools,
  packages: bundled.packages,
  libraries: [libpython, bzip2, ncurses, openssl, readline, sqlite, xz, zlib],
  prepare: bundled.prepare,
  patches: [
    '0001-link-the-remaining-modules.patch',
    '0002-do-ctypes-without-calls.patch',
    '0003-name-our-packages-in-pip.patch',
    '0004-trust-as-the-host-does.patch',
  ],
  ownFiles: [besideRecipe('python', ['ffi.h', 'no-compiler'])],
  build: [...INTERPRETER, ...STANDARD_LIBRARY, ...bundled.build],
  shippedPackages: 'BUNDLED',
  threads: true,
  stackBytes: 6 << 20,
  twinned: ['_PyEval_EvalFrameDefault'],
  programs: inBin('python3.11', 'python3.11'),
  links: { ...inBin('python3 python', 'python3.11'), ...bundled.links },
  files: { [NO_COMPILER]: 'no-compiler', ...bundled.files },
  trees: {
    ...bundled.trees,
    [LIBRARY]: 'trees/stdlib',
    ...Object.fromEntries(FOLDERS.map((name: string): string[] => [`${LIBRARY}/${name}`, `trees/${name}`])),
  },
} satisfies Recipe;

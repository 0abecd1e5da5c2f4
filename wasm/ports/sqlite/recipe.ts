import { inBin, type Recipe } from '../../driver/recipe.ts';
import readline from '../readline/recipe.ts';
import zlib from '../zlib/recipe.ts';

const defined = (prefix: string, names: string): string => names.replace(/\s*(\S+)/g, ` -D${prefix}$1`);

/** Debian's choices, but for worker threads and loadable extensions. */
const FEATURES =
  defined(
    'SQLITE_ENABLE_',
    `COLUMN_METADATA DBSTAT_VTAB FTS3 FTS3_PARENTHESIS FTS3_TOKENIZER FTS4 FTS5 MATH_FUNCTIONS PREUPDATE_HOOK RTREE
    SESSION STMTVTAB UNLOCK_NOTIFY UPDATE_DELETE_LIMIT`,
  ) +
  defined(
    'SQLITE_',
    `ALLOW_ROWID_IN_VIEW LIKE_DOESNT_MATCH_BLOBS MAX_SCHEMA_RETRY=25 MAX_VARIABLE_NUMBER=250000 MAX_WORKER_THREADS=0 OMIT_LOOKASIDE
    SECURE_DELETE SOUNDEX USE_URI MAX_MMAP_SIZE=0 OMIT_LOAD_EXTENSION THREADSAFE=1`,
  );
const SYSTEM = defined('HAVE_', 'FDATASYNC GMTIME_R ISNAN LOCALTIME_R PREAD PWRITE STDINT_H STRCHRNUL USLEEP READLINE');
const SHELL = defined('SQLITE_', 'HAVE_ZLIB ENABLE_EXPLAIN_COMMENTS');

export default {
  name: 'sqlite',
  source: { debian: 'sqlite3', version: '3.40.1' },
  optional: true,
  tools: ['tcl'],
  libraries: [readline, zlib],
  patches: ['0001-share-the-wal-index-through-its-file.patch'],
  build: [
    `make -f Makefile.linux-gcc TOP=. BCC=$CC_FOR_BUILD OPTS='${FEATURES}' sqlite3.c shell.c`,
    `$CC ${FEATURES} ${SYSTEM} -c sqlite3.c; $AR rc libsqlite3.a sqlite3.o`,
    `$CC ${FEATURES} ${SYSTEM} ${SHELL} shell.c libsqlite3.a -lreadline -ltinfo -lz -o sqlite3`,
    'mkdir include; cp sqlite3.h include',
  ],
  provides: { headers: ['include'], archives: ['.'] },
  twinned: ['sqlite3VdbeExec'],
  programs: inBin('sqlite3', 'sqlite3'),
} satisfies Recipe;

import type { Recipe } from '../../driver/recipe.ts';

// The interpreter and the modules that need no other library. It is apart from the python recipe because it is slow to
// compile: a change to a library or to the standard library leaves it alone.

export const BUILD_PYTHON = '/usr/bin/python3.11';

/** The libc has these, but the kernel does not. Python does without what it is told is missing. */
const MISSING_FUNCTIONS = `copy_file_range memfd_create posix_fadvise preadv2 pwritev2
  sendfile splice vfork sched_setaffinity sched_setparam sched_setscheduler sched_rr_get_interval
  sched_get_priority_max pthread_getcpuclockid madvise mremap`;
const MISSING_HEADERS = 'sys_sendfile sys_syscall sys_xattr sys_auxv sys_soundcard netpacket_packet';
const MISSING_MODULES = `_bz2 _lzma zlib _sqlite3 _gdbm _ssl _hashlib _uuid _tkinter nis ossaudiodev spwd syslog _crypt
  _posixshmem _xxsubinterpreters`;

const each = (names: string, answer: (name: string) => string): string[] => names.split(/\s+/).map(answer);

export default {
  name: 'libpython',
  source: { debian: 'python3.11', version: '3.11.2' },
  optional: true,
  tools: ['python3.11'],
  configure: [
    `--with-build-python=${BUILD_PYTHON}`,
    '--without-computed-gotos',
    '--without-ensurepip',
    '--without-readline',
    '--with-pkg-config=no',
    '--disable-test-modules',
    '--enable-ipv6',
    'READELF=llvm-readelf-19',
    'ac_cv_aligned_required=no',
    'ac_cv_broken_sem_getvalue=no',
    'ac_cv_buggy_getaddrinfo=no',
    'ac_cv_file__dev_ptc=no',
    'ac_cv_file__dev_ptmx=yes',
    'ac_cv_posix_semaphores_enabled=yes',
    'ac_cv_pthread_is_default=yes',
    'ac_cv_working_tzset=yes',
    'ax_cv_c_float_words_bigendian=no',
    ...each(MISSING_FUNCTIONS, (name: string): string => `ac_cv_func_${name}=no`),
    ...each(MISSING_HEADERS, (name: string): string => `ac_cv_header_${name}_h=no`),
  ],
  build: [
    `grep -vE '^(${each(MISSING_MODULES, String).join('|')}) ' Modules/Setup.stdlib > Modules/Setup.local`,
    'make Makefile',
    'make libpython3.11.a Modules/_decimal/libmpdec/libmpdec.a Modules/expat/libexpat.a pybuilddir.txt',
  ],
  provides: {
    headers: ['.', 'Include', 'Include/internal'],
    archives: ['.', 'Modules/_decimal/libmpdec', 'Modules/expat'],
  },
} satisfies Recipe;

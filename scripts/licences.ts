const GPL_2 = 'GPL-2.0-or-later';
const GPL_3 = 'GPL-3.0-or-later';
const LGPL = 'LGPL-2.1-or-later';
const LGPL_3 = 'LGPL-3.0-or-later';
/** A GNU program with its copy of gnulib, whose files have licences of their own. */
const WITH_GNULIB = [GPL_3, LGPL, LGPL_3];
/** SPDX has no name for the public domain, which adds no terms. */
const PUBLIC_DOMAIN: readonly string[] = [];

/** The licences of what we ship from each Debian source package. All of a list apply. Manuals and tests are not shipped. */
export const SOURCE_LICENCES: Readonly<Record<string, readonly string[]>> = {
  bash: [GPL_3],
  bc: [GPL_3, GPL_2],
  binutils: [GPL_3, LGPL],
  bzip2: ['bzip2-1.0.6'],
  coreutils: [...WITH_GNULIB, 'BSD-4-Clause-UC', 'CC0-1.0'],
  cpio: [GPL_3],
  curl: ['curl', 'ISC'],
  dash: ['BSD-3-Clause', GPL_2],
  debianutils: [GPL_2, 'SMAIL-GPL'],
  diffutils: [...WITH_GNULIB, GPL_2],
  file: ['BSD-2-Clause-Darwin', 'BSD-2-Clause'],
  findutils: [...WITH_GNULIB, 'BSD-3-Clause'],
  gawk: [GPL_3, GPL_2, LGPL, 'BSD-3-Clause'],
  gettext: [GPL_3],
  git: ['GPL-2.0-only', GPL_2, LGPL, 'BSD-3-Clause', 'MIT'],
  glibc: [LGPL],
  gmp: [LGPL_3],
  grep: [...WITH_GNULIB, GPL_2, 'BSD-3-Clause'],
  gzip: WITH_GNULIB,
  hostname: ['GPL-2.0-only'],
  jq: ['MIT', 'ICU', 'dtoa'],
  less: [GPL_3],
  libonig: ['BSD-2-Clause'],
  libxml2: ['MIT', 'ISC'],
  libzstd: ['BSD-3-Clause', 'MIT'],
  'make-dfsg': [GPL_3],
  'mini-httpd': ['BSD-2-Clause'],
  mpfr4: [LGPL_3],
  musl: ['MIT', 'BSD-2-Clause', 'BSD-3-Clause', 'ISC', 'SunPro'],
  nano: WITH_GNULIB,
  ncurses: ['X11', 'BSD-3-Clause'],
  'netcat-openbsd': ['BSD-3-Clause', 'BSD-2-Clause'],
  openssl: ['Apache-2.0'],
  patch: [GPL_3],
  pcre2: ['BSD-3-Clause'],
  perl: [
    'GPL-1.0-or-later',
    'Artistic-1.0-Perl',
    'Artistic-2.0',
    'BSD-3-Clause',
    'MIT',
    'TTWL',
    'Unicode-DFS-2016',
    'Zlib',
    'bzip2-1.0.6',
  ],
  popt: ['MIT'],
  procps: [GPL_2, LGPL],
  psmisc: [GPL_2],
  'python3.11': [
    'Python-2.0.1',
    'BSD-2-Clause',
    'BSD-3-Clause',
    'CC0-1.0',
    'HPND',
    'MIT',
    'Unicode-DFS-2016',
    'Zlib',
    'dtoa',
  ],
  quickjs: ['MIT'],
  readline: [GPL_3],
  rsync: [GPL_3, 'ISC', 'PostgreSQL'],
  sed: WITH_GNULIB,
  sqlite3: ['blessing'],
  sudo: ['ISC', 'BSD-2-Clause', 'BSD-3-Clause'],
  tar: [GPL_3],
  time: [GPL_3],
  tree: [GPL_2, LGPL],
  tzdata: PUBLIC_DOMAIN,
  unzip: ['Info-ZIP'],
  'util-linux': [GPL_2, LGPL, 'BSD-3-Clause', 'BSD-4-Clause-UC', 'MIT'],
  vim: ['MIT'],
  'wasi-libc': ['CC0-1.0'],
  wget: WITH_GNULIB,
  'xz-utils': [GPL_2],
  zip: ['Info-ZIP'],
  zlib: ['Zlib'],
};

/** The compiler's arithmetic routines, which are linked into every program. They come with the toolchain, so are not locked. */
export const COMPILER_RUNTIME = { name: 'compiler-rt', version: '19', license: 'Apache-2.0 WITH LLVM-exception' };

/** For a recipe that ships more of a source than others do. Of vim, the core has only xxd. */
export const FULLER_LICENCES: Readonly<Record<string, typeof SOURCE_LICENCES>> = {
  toolbox: { vim: ['Vim', 'Apache-2.0', 'BSD-3-Clause', LGPL, 'MIT', 'OPUBL-1.0'] },
};

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dejaGnuTests } from './dejagnu.ts';
import { git } from './git.ts';
import type { Helpers } from './helpers.ts';
import { perl } from './perl.ts';
import { ripgrep } from './ripgrep.ts';
import { rsync } from './rsync.ts';

export interface UpstreamTest {
  name: string;
  /** Runs at the top of the tree. As for Automake, 0 is a pass and 77 a skip. */
  script: string;
  user?: 'root';
  /** Why it is not run at all. */
  excluded?: string;
}

export interface Suite {
  /** The parts of the source tree that its tests read. */
  paths: string[];
  /** Does for a copy of those what `configure` would. */
  prepare?: string;
  /** Finishes that on each side, with what is installed there. */
  install?: string;
  helpers?: Helpers;
  /** The optional packages that it needs beside Perl. */
  packages?: string[];
  /** Each script prints results in TAP, and each of those counts as a test. */
  tap?: boolean;
  tests(tree: string): UpstreamTest[];
}

const read = (tree: string, path: string) => readFileSync(join(tree, path), 'latin1');

/** The words of a variable in a Makefile. */
function listed(tree: string, makefile: string, variable: string) {
  const lines = read(tree, makefile).replaceAll('\\\n', ' ');
  const values = [...lines.matchAll(new RegExp(`^${variable}\\s*\\+?=(.*)`, 'gm'))];
  return values.flatMap(([, value]) => value.trim().split(/\s+/)).filter((word) => /^\w/.test(word));
}

/** What root has on Linux and not in a sandbox. Such a test is not run natively either, as it would change the machine. */
const BEYOND_ROOT = /\b(mount|mkfs|setcap|chattr|require_selinux_|require_smack_)\b|\$device/;

/** A suite built on gnulib's init.sh, whose Makefile lists tests that start in `folder`. */
function gnulib(folder: string, makefile: string, variables: string[], programs: string, rest: Partial<Suite>): Suite {
  return {
    paths: [],
    ...rest,
    tests(tree) {
      const version = /^PACKAGE_VERSION='(.*)'/m.exec(read(tree, 'configure'))?.[1];
      const setting = `export abs_top_srcdir=$PWD abs_top_builddir=$PWD top_srcdir=$PWD CONFIG_HEADER=$PWD/config.h
        cd ${folder}; export abs_srcdir=$PWD srcdir=. built_programs="${programs}" VERSION=${version}
        export PACKAGE_VERSION=${version} LC_ALL=C AWK=awk EGREP='grep -E' GREP=grep MAKE=make PERL=perl CC=false
        export LOCALE_FR=none LOCALE_FR_UTF8=none LOCALE_JA=none PCRE_WORKS=1 host_os=linux-gnu fail=0 EXEEXT=
        export host_triplet=x86_64-pc-linux-gnu; exec 9>&2`;
      const modules = existsSync(join(tree, 'testsuite')) ? 'testsuite' : 'tests';
      const inPerl = (path: string) =>
        `perl -w${path.endsWith('.xpl') ? 'T' : ''} -I"$top_srcdir"/${modules} -MCuSkip -MCoreutils -M'CuTmpdir qw(${path})' ${path}`;
      return variables
        .flatMap((variable) => listed(tree, makefile, variable))
        .map((path): UpstreamTest => {
          const name = path.replace(/^test\w*\//, '');
          const script = `${setting}; ${/\.x?pl$/.test(path) ? inPerl(path) : `sh ${path}`}`;
          const text = existsSync(join(tree, folder, path)) ? read(tree, join(folder, path)) : '';
          if (/inotify-race/.test(path)) return { name, script, excluded: 'needs gdb' };
          if (/fail-eperm/.test(path)) return { name, script, excluded: "tries to remove other users' files" };
          if (!/^require_root_$/m.test(text)) return { name, script };
          const excluded = BEYOND_ROOT.test(text) ? 'needs mounts, disks or security attributes' : undefined;
          return { name, script: `export NON_ROOT_USERNAME=nobody; ${script}`, user: 'root', excluded };
        });
    },
  };
}

const oneFileEach = (...sources: string[]): Helpers => ({
  programs: sources.map((path) => path.replace(/.*\//, '')),
  build: [
    `printf '#include <%s.h>\\n' locale stdio stdlib string unistd wchar >prelude.h; mkdir stubs; cp prelude.h stubs/config.h`,
    'cp prelude.h stubs/bashansi.h; echo "#define set_program_name(name)" >stubs/progname.h; : >stubs/getprogname.h',
    ...sources.map((path) => `$CC -Istubs ${path}.c -o ${path.replace(/.*\//, '')}`),
  ],
});

const bash: Suite = {
  paths: ['tests', 'y.tab.c', 'config.h.in', 'patchlevel.h'],
  prepare: 'mv config.h.in config.h; mv patchlevel.h version.h',
  helpers: oneFileEach('support/recho', 'support/zecho', 'support/printenv', 'support/xcase'),
  tests: (tree) =>
    readdirSync(join(tree, 'tests'))
      .filter((name) => /^run-(?!all|minimal)/.test(name))
      .map((name) => ({
        name: name.slice(4),
        // Some end without the status of their `diff`.
        script: `export BUILD_DIR=$PWD THIS_SH=/usr/bin/bash BASH_TSTOUT=$TMPDIR/output PATH=.:$PATH; cd tests
          sh ${name} | tee "$TMPDIR/differences"; ! grep -aqE '^([<>] |Binary files)' "$TMPDIR/differences"`,
      })),
};

const gawk: Suite = {
  paths: ['test', 'awklib/eg', 'extension/testext.c'],
  prepare: `ln -s /usr/bin/gawk gawk; mkdir extension/.libs; cd test
    { printf 'PATH_SEPARATOR = :\\nsrcdir = .\\ntop_srcdir = ..\\nabs_srcdir = $(CURDIR)\\nabs_builddir = $(CURDIR)\\nSHELL = /bin/bash\\n'
      sed '/^EXTRA_DIST/,/^$/d; s/AWKLIBPATH=[^ ]*libs //' Makefile.am; } >Makefile`,
  tests: (tree) =>
    ['BASIC', 'UNIX', 'GAWK_EXT', 'MACHINE', 'LOCALE_CHARSET', 'SHLIB', 'INET']
      .map((group) => `${group}_TESTS`)
      .concat('NEED_MPFR')
      .flatMap((group) =>
        listed(tree, 'test/Makefile.am', group).map((name) => ({
          name,
          script: `cd test; make -r ${name} && [ ! -e _${name} ] || { diff ${name}.ok _${name}; exit 1; }`,
          excluded: group === 'INET_TESTS' || /^nonfatal[13]$/.test(name) ? 'reaches for the network' : undefined,
        })),
      ),
};

const tar: Suite = {
  paths: ['tests/testsuite', 'tests/atlocal.in', 'tests/star', 'build-aux/install-sh'],
  prepare: 'cp build-aux/install-sh harness',
  helpers: {
    programs: ['tests/genfile', 'tests/checkseekhole', 'tests/ckmtime'],
    build: ['make -C tests genfile checkseekhole ckmtime'],
    configured: true,
  },
  tests: (tree) =>
    [...read(tree, 'tests/testsuite').matchAll(/^(?:at_help_all=")?(\d+);([\w-]+)\.at:\d+;/gm)].map(
      ([, number, file]) => ({
        name: `${number}-${file}`,
        script: `tests=$PWD/tests; cd "$TMPDIR"; sed '/^PATH=/d' "$tests/atlocal.in" >atlocal
        printf '%s\\n' at_testdir=. abs_builddir=$PWD {at_,abs_}srcdir=$tests {at_,abs_}top_srcdir=$tests/.. >atconfig
        bash "$tests/testsuite" ${number} >log; status=$?; cat log testsuite.dir/*/testsuite.log 2>/dev/null
        grep -q '^1 test was skipped' log && exit 77
        exit $status`,
      }),
    ),
};

/** jq's own runner takes paragraphs, so each is a test here. */
const jq: Suite = {
  paths: ['tests'],
  prepare: 'ln -s /usr/bin/jq jq',
  tests: (tree) => [
    ...['shtest', 'utf8test'].map((name) => ({ name, script: `NO_VALGRIND=1 sh tests/${name}` })),
    ...['jq', 'onig', 'base64', 'optional', 'man', 'manonig'].flatMap((file) =>
      [...read(tree, `tests/${file}.test`).matchAll(/(?:^[^#\n].*\n)+/gm)].map(({ 0: text, index }, at) => ({
        name: `${file}-${at + 1}`,
        script: `tail -c +${index + 1} tests/${file}.test | head -c ${text.length} | jq -L tests/modules --run-tests`,
      })),
    ),
  ],
};

const DEJAGNU_FOLDERS = ['find/testsuite', 'xargs/testsuite'];
const findutils = gnulib('.', 'tests/local.mk', ['all_tests'], 'find xargs', {
  paths: ['tests', 'init.cfg', ...DEJAGNU_FOLDERS],
});

export const SUITES: Record<string, Suite> = {
  bash,
  coreutils: gnulib('.', 'tests/local.mk', ['all_tests', 'all_root_tests'], '$(cat programs)', {
    paths: ['tests', 'init.cfg', 'src/dircolors.hin', 'src/stty.c', 'README', 'COPYING', 'ChangeLog', 'NEWS'],
    prepare: `printf '#define HAVE_%s 1\\n' UTIMENSAT LINKAT OPENAT >config.h; echo '#undef LINKAT_SYMLINK_NOTSUP' >>config.h
      for name in true printf test dd echo env cp pwd; do ln -s /usr/bin/$name src; done
      echo $(sed -n '/^ \\+\\[ arch/,/^$/p' README | sed -E 's/\\b(coreutils|hostname|kill|uptime)\\b//g; s/\\binstall/ginstall/') >programs`,
  }),
  grep: gnulib('tests', 'tests/Makefile.am', ['TESTS'], 'grep egrep fgrep', {
    paths: ['tests'],
    helpers: oneFileEach('tests/get-mb-cur-max'),
  }),
  sed: gnulib('.', 'testsuite/local.mk', ['T'], 'sed', {
    paths: ['testsuite', 'init.cfg'],
    prepare: 'mkdir sed; ln -s /usr/bin/sed sed; : >config.h',
    helpers: oneFileEach('testsuite/get-mb-cur-max'),
  }),
  gawk,
  findutils: {
    ...findutils,
    tests: (tree) => [...findutils.tests(tree), ...DEJAGNU_FOLDERS.flatMap((folder) => dejaGnuTests(tree, folder))],
  },
  diffutils: gnulib('tests', 'tests/Makefile.am', ['TESTS'], 'cmp diff diff3 sdiff', { paths: ['tests'] }),
  tar,
  gzip: gnulib('tests', 'tests/Makefile.am', ['TESTS'], 'gzip gunzip zcat zcmp zdiff zforce zgrep zless zmore znew', {
    paths: ['tests'],
  }),
  jq,
  git,
  ripgrep,
  perl,
  rsync,
};

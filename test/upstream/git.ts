import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import recipe, { SETTINGS } from '../../wasm/ports/git/recipe.ts';
import type { Suite } from './suites.ts';

const PROGRAMS = ['t/helper/test-tool', 't/helper/test-fake-ssh'];
/** What the recipe leaves out is not tested on either side. */
const OPTIONS = `SHELL_PATH=/bin/bash TEST_SHELL_PATH=/bin/bash PERL_PATH=/usr/bin/perl DIFF=diff TAR=tar X= USE_LIBPCRE2=1
  PAGER_ENV="LESS=FRX LV=-c" ${SETTINGS.match(/NO_\w+=1/g)?.join(' ')}`;

/** Commands that the port does not have. */
const LEFT_OUT = /\bgit[ -](daemon|http-backend|difftool|mergetool)\b/;

export const git: Suite = {
  paths: [
    't',
    'Documentation',
    'contrib/completion',
    'mergetools',
    'COPYING',
    'README.md',
    'Makefile',
    'command-list.txt',
  ],
  prepare: `echo '${OPTIONS}' >GIT-BUILD-OPTIONS`,
  install: `mkdir templates; ln -s /usr/share/git-core/templates templates/blt
    for name in test-tool test-fake-ssh; do ln -s "$(PATH=$PWD/harness:$PATH type -P $name)" t/helper; done`,
  helpers: {
    programs: PROGRAMS,
    build: [
      `make CFLAGS=-O0 prefix=/usr gitexecdir=/usr/lib/git-core NO_CURL=1 NO_OPENSSL=1 NO_EXPAT=1 NO_GETTEXT=1 USE_LIBPCRE2=1 ${PROGRAMS.join(' ')}`,
    ],
    ported: {
      libraries: [recipe],
      cflags: recipe.cflags,
      build: ['cp -a "$BUILT_git"/. .', `make ${SETTINGS} ${PROGRAMS.join(' ')}`],
      stackBytes: recipe.stackBytes,
      looseFunctionPointers: true,
    },
  },
  tap: true,
  tests: (tree) =>
    readdirSync(join(tree, 't'))
      .filter((name) => /^t\d{4}-.*\.sh$/.test(name))
      .map((name) => ({
        name: name.slice(0, -3),
        excluded: LEFT_OUT.test(readFileSync(join(tree, 't', name), 'latin1'))
          ? 'uses a command that is left out'
          : undefined,
        // The lint checks the tests' own text, with a run of Perl and a subshell for each.
        script: `cd t; GIT_TEST_INSTALLED=/usr/bin TEST_OUTPUT_DIRECTORY=$TMPDIR bash ${name} --no-chain-lint`,
      })),
};

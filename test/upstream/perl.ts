import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Suite } from './suites.ts';

/** Those that t/TEST runs, less `porting`, which checks the source tree. */
const FOLDERS = 'base comp run cmd io re opbasic op uni mro perf lib'.split(' ');

/** Neither side has a terminal. */
const SETTINGS = 'LC_ALL=C PERL_CORE=1 PERL_SKIP_TTY_TEST=1';

/** A file passes if it reports as many results as it plans, and none is a failure. */
const VERDICT = String.raw`awk '/^1\.\.[0-9]/ { planned = substr($1, 4) + 0; plan = $0 }
  /^(not )?ok\>/ { seen++ } /^not ok/ && !/# *TODO/ { failed++ } !/^ok\>/ { print }
  END { exit plan == "" || failed || seen != planned ? 1 : planned ? 0 : 77 }'`;

export const perl: Suite = {
  paths: ['t', 'lib', 'regen', 'pod/perldiag.pod', 'TestInit.pm', 'MANIFEST'],
  // The tests expect the interpreter and its whole library in the tree.
  install: `ln -s /usr/bin/perl t; ln -s /usr/bin/perl .; mv lib source; mkdir lib
    for folder in $(perl -e 'print "@INC"' | grep -oE '\\S*/perl/5\\S*') $PWD/source; do [ ! -d $folder ] || cp -rsn $folder/. lib; done`,
  tests: (tree) =>
    FOLDERS.flatMap((folder) =>
      readdirSync(join(tree, 't', folder))
        .filter((file) => file.endsWith('.t'))
        .map((file) => {
          const name = `${folder}/${file}`;
          const taint = /^#!.*\bperl.*\s-\w*([tT])/.exec(readFileSync(join(tree, 't', name), 'latin1'))?.[1];
          const command = `./perl ${taint ? `-${taint}` : ''} -I.. -MTestInit ${name}`;
          return { name, script: `cd t; export ${SETTINGS}; set -o pipefail; ${command} | ${VERDICT}` };
        }),
    ),
};

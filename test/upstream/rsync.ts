import recipe from '../../wasm/ports/rsync/recipe.ts';
import type { Suite } from './suites.ts';

/** The tests of ordinary use. Most of the others act out attacks on rsync, and are not run. */
const ORDINARY = `00-hello acls acls-default acls-depth alt-dest alt-dest-deep append atimes backup backup-deep backup-dir-relative
  backup-incremental batch-mode change-shrink change-vanish chgrp chmod chmod-option chmod-setid chmod-temp-dir chown chown-fake
  compare compress-options crtimes cvs-exclude daemon daemon-auth daemon-config daemon-delete-stats daemon-filter
  daemon-gzip-download daemon-gzip-upload daemon-refuse delay-updates delay-updates-deep delete delete-deep dest-symlinked-dir
  devices devices-fake dir-sgid dirs duplicates exclude exclude-lsh executability file-to-file-mkpath-dry-run files-from
  files-from-depth filter-depth fuzzy fuzzy-basis growing-file hands hardlinks hardlinks-deep inplace itemize links longdir merge
  metadata-depth missing mkpath omit-times open-noatime output-options ownership-depth partial partial_nowrite preallocate
  prune-empty-dirs read-batch-pipe relative relative-implied safe-links size-filter sparse ssh-basic stop-time symlink-ignore
  temp-dir trimslash unsafe-byname unsafe-links update wildmatch xattrs xattrs-depth xattrs-hlink`;

const AS_ROOT = ['chown', 'ownership-depth'];

/** Its runner refuses to start without these. */
const PROGRAMS = 'tls trimslash t_unsafe t_chmod_secure t_secure_relpath wildtest getgroups getfsdev'.split(' ');
const MAKE = `make -o configure.sh -o config.h.in -o Makefile ${PROGRAMS.join(' ')}`;

export const rsync: Suite = {
  paths: ['.'],
  install: `for name in ${PROGRAMS.join(' ')}; do ln -s "$(PATH=$PWD/harness:$PATH type -P $name)" .; done
    printf '%s\\n' ECHO_T= ECHO_N=-n ECHO_C= HOST_OS=linux-gnu SHELL_PATH=/bin/sh >shconfig; : >config.h`,
  helpers: {
    programs: PROGRAMS,
    build: [...recipe.prepare, `sh configure CFLAGS=-O0 ${recipe.configure.join(' ')}`, MAKE],
    ported: { libraries: [recipe], cflags: recipe.cflags, build: ['cp -a "$BUILT_rsync"/. .', MAKE] },
  },
  packages: ['python', 'toolbox'],
  tests: () =>
    ORDINARY.split(/\s+/).map((name) => ({
      name,
      user: AS_ROOT.includes(name) ? 'root' : undefined,
      script: `scratchbase=$TMPDIR python3 runtests.py --rsync-bin=/usr/bin/rsync ${name} | tee "$TMPDIR/log"
        grep -q '^SKIP ' "$TMPDIR/log" && exit 77; grep -q '^PASS ' "$TMPDIR/log"`,
    })),
};

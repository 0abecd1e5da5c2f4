import { besideRecipe } from '../../driver/own-files.ts';
import { INCLUDED_REGEX, inBin, MAKE_GENERATED, type Recipe } from '../../driver/recipe.ts';

const COMMANDS = `[ arch b2sum base32 base64 basename basenc cat chgrp chmod chown cksum comm cp csplit cut date dd df dir
  dircolors dirname du echo env expand expr factor false fmt fold groups head hostid id install join link ln logname ls
  md5sum mkdir mkfifo mknod mktemp mv nice nl nohup nproc numfmt od paste pathchk pinky pr printenv printf ptx pwd
  readlink realpath rm rmdir seq sha1sum sha224sum sha256sum sha384sum sha512sum shred shuf sleep sort split stat stty
  sum sync tac tail tee test timeout touch tr true truncate tsort tty uname unexpand uniq unlink users vdir wc who
  whoami yes`;

/** `configure` leaves these out of the single binary, where they take far less room than as programs of their own. */
const ADDED = 'chcon chroot runcon stdbuf';
const ADD = `sed -i 's|^single_binary_progs =|& ${ADDED}|
  s|^single_binary_deps =|& ${ADDED.replace(/\w+/g, 'src/libsinglebin_$&.a')}|' Makefile`;
const ALL = `${COMMANDS} ${ADDED}`;

export default {
  name: 'coreutils',
  source: { debian: 'coreutils', version: '9.1' },
  configure: [
    '--enable-single-binary=symlinks',
    '--enable-install-program=arch',
    '--enable-no-install-program=chcon,chroot,runcon,stdbuf,kill,uptime',
    '--disable-acl',
    '--disable-xattr',
    '--disable-libcap',
    '--without-selinux',
    '--without-openssl',
    '--without-libgmp',
    '--with-linux-crypto',
    INCLUDED_REGEX,
    'gl_cv_header_linux_if_alg_salg=yes',
    'fu_cv_sys_stat_statvfs=yes',
  ],
  patches: [
    '0001-count-digits-as-x86.patch',
    '0003-fail-in-the-words-of-debian.patch',
    '0004-sort-by-bytes.patch',
    '0005-pass-over-lines-in-one-step.patch',
    '0006-count-plain-text-in-blocks.patch',
    '0007-size-the-sort-buffer-by-its-lines.patch',
    '0008-count-in-64-bits.patch',
    '0009-take-the-locales-yes.patch',
    '0010-sort-on-one-thread.patch',
    '0011-let-root-keep-its-root.patch',
  ],
  ownRegex: 'lib',
  ownFiles: [besideRecipe('coreutils', ['af_alg.c'])],
  build: [
    'mv af_alg.c lib',
    ADD,
    MAKE_GENERATED,
    'make src/coreutils',
    'echo "stdbuf looks for this file. Its work is done by the libc." >libstdbuf.so',
  ],
  everyday: true,
  programs: inBin(ALL, 'src/coreutils'),
  selectors: Object.assign(
    {},
    ...ALL.split(/\s+/).map((name: string): object =>
      inBin(name, `--coreutils-prog-shebang=${name.replace('install', 'ginstall')}`),
    ),
  ),
  files: { '/usr/libexec/coreutils/libstdbuf.so': 'libstdbuf.so' },
} satisfies Recipe;

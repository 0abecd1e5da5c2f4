import { fromFolder, inBin, type Recipe } from '../../driver/recipe.ts';
import cpio from '../cpio/recipe.ts';
import fd from '../fd/recipe.ts';
import lsof from '../lsof/recipe.ts';
import netstat from '../netstat/recipe.ts';
import openssl from '../openssl/recipe.ts';
import rsync from '../rsync/recipe.ts';
import ss from '../ss/recipe.ts';
import tmux from '../tmux/recipe.ts';
import vim from '../vim/recipe.ts';
import xmllint from '../xmllint/recipe.ts';

// Gathers programs that have recipes of their own into one npm package.

/** Where each recipe leaves its program. */
const BUILT = {
  cpio: 'src',
  fd: '.',
  lsof: '.',
  netstat: '.',
  openssl: 'apps',
  rsync: '.',
  ss: '.',
  tmux: '.',
  vim: 'src',
  xmllint: '.',
};

const RUNTIME = '/usr/share/vim/vim90';
/** Each is loaded when first entered. */
const FOLDERS = ['autoload', 'doc', 'ftplugin', 'indent', 'pack', 'syntax'];

export default {
  name: 'toolbox',
  source: cpio.source,
  optional: true,
  libraries: [cpio, fd, lsof, netstat, openssl, rsync, ss, tmux, vim, xmllint],
  build: [
    'mkdir bin trees',
    ...Object.entries(BUILT).map(
      ([name, folder]: [string, string]): string => `cp "$BUILT_${name}/${folder}/${name}" bin`,
    ),
    'cp "$BUILT_openssl/apps/openssl.cnf" "$BUILT_fd/CRATES" .',
    `cd "$BUILT_vim/runtime"; cp -r ${FOLDERS.join(' ')} "$OLDPWD/trees"; mkdir "$OLDPWD/trees/vim90"
    cp -r *.vim colors compiler import keymap macros plugin "$OLDPWD/trees/vim90"`,
    'find trees/doc -type f ! -name "*.txt" ! -name tags -delete; rm -rf trees/*/testdir',
  ],
  shippedPackages: 'CRATES',
  // For fd.
  threads: true,
  stackBytes: 3 << 20,
  looseFunctionPointers: true,
  programs: fromFolder('bin', Object.keys(BUILT).join(' ')),
  links: {
    ...inBin('ex vi view vimdiff', 'vim'),
    ...inBin('fdfind', 'fd'),
    '/usr/lib/ssl/openssl.cnf': '/etc/ssl/openssl.cnf',
  },
  files: { '/etc/ssl/openssl.cnf': 'openssl.cnf' },
  trees: {
    [RUNTIME]: 'trees/vim90',
    ...Object.fromEntries(FOLDERS.map((name: string): string[] => [`${RUNTIME}/${name}`, `trees/${name}`])),
  },
} satisfies Recipe;

import { besideRecipe } from '../../driver/own-files.ts';
import { fromFolder, inBin, type Recipe } from '../../driver/recipe.ts';
import { LOCKED } from '../../driver/source-lock.ts';
import which from '../which/recipe.ts';

// Debian's tools for administering a machine. apt-get and dpkg are scripts of ours.

const VERSIONS = Object.entries(LOCKED).map(([name, locked]): string => `${name} ${locked?.version}`);

export default {
  name: 'debianutils',
  source: which.source,
  ownFiles: [besideRecipe('debianutils', ['apt-get', 'dpkg', 'packages.sh'])],
  cflags: ['-Oz', '-D_GNU_SOURCE', '-DHAVE_GETOPT_H'],
  build: [
    `$CC '-DPACKAGE_VERSION="${which.source.version}"' run-parts.c -o run-parts`,
    `printf '%s\\t%s\\n' ${VERSIONS.join(' ')} >sources`,
  ],
  programs: inBin('run-parts', 'run-parts'),
  links: inBin('apt', 'apt-get'),
  files: {
    ...fromFolder('.', 'apt-get dpkg savelog'),
    '/usr/sbin/add-shell': 'add-shell',
    '/usr/sbin/remove-shell': 'remove-shell',
    '/usr/share/hermitsh/packages.sh': 'packages.sh',
    '/usr/share/hermitsh/sources': 'sources',
  },
} satisfies Recipe;

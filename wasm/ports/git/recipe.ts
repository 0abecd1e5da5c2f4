import { inBin, type Recipe } from '../../driver/recipe.ts';
import curl from '../curl/recipe.ts';
import pcre2 from '../pcre2/recipe.ts';

const WITHOUT = 'EXPAT GETTEXT MMAP OPENSSL PERL PTHREADS PYTHON TCLTK'.split(' ');

export const SETTINGS = [
  'CC=$CC AR=$AR CFLAGS= HOST_CPU=wasm32 prefix=/usr gitexecdir=/usr/lib/git-core',
  ...WITHOUT.map((name: string): string => `NO_${name}=1`),
  'USE_LIBPCRE2=1 CURL_CONFIG=true CURL_LDFLAGS=-lcurl CSPRNG_METHOD=getentropy DEFAULT_EDITOR=nano',
  // These answers for Linux do not hold for our kernel.
  'HAVE_SYNC_FILE_RANGE= NEEDS_LIBRT= NO_STRLCPY=',
].join(' ');

const SCRIPTS =
  'bisect filter-branch merge-octopus merge-one-file merge-resolve request-pull submodule sh-i18n sh-setup'
    .split(' ')
    .map((name: string): string => `git-${name}`);

export default {
  name: 'git',
  source: { debian: 'git', version: '2.39.5' },
  libraries: [curl, pcre2],
  patches: ['0001-build-in-the-helpers.patch'],
  cflags: ['-Oz', '-DPCRE2_STATIC'],
  build: [
    `make ${SETTINGS} git ${SCRIPTS.join(' ')}`,
    `make -C templates ${SETTINGS}`,
    'mv templates/blt templates/templates',
  ],
  stackBytes: 2 << 20,
  // Its hash maps and string lists take comparison functions of other types.
  looseFunctionPointers: true,
  programs: inBin('git', 'git'),
  links: {
    ...inBin('git-receive-pack git-upload-archive git-upload-pack', 'git'),
    '/usr/lib/git-core/git': '../../bin/git',
  },
  files: Object.fromEntries(SCRIPTS.map((name: string): [string, string] => [`/usr/lib/git-core/${name}`, name])),
  trees: { '/usr/share/git-core/templates': 'templates/templates' },
} satisfies Recipe;

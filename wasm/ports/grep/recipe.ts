import { fromFolder, inBin, type Recipe } from '../../driver/recipe.ts';
import coreutils from '../coreutils/recipe.ts';
import pcre2 from '../pcre2/recipe.ts';

export default {
  name: 'grep',
  source: { debian: 'grep', version: '3.8' },
  libraries: [pcre2],
  answersFrom: coreutils,
  configure: ['PCRE_CFLAGS=-DPCRE2_STATIC', 'PCRE_LIBS=-lpcre2-8'],
  patches: ['0001-count-in-64-bits.patch', '0002-skip-lines-that-lack-a-literal.patch'],
  // gnulib's stack overflow handler takes any Linux for one on a processor that it knows.
  cflags: ['-U__linux__'],
  build: ['make -C lib', 'make -C src'],
  // PCRE2's interpreter.
  twinned: ['match'],
  training: [
    ['grep', 'INFO'],
    ['grep', '-rn', 'node-', '.'],
    ['grep', '-v', '^2023.*DEBUG'],
    ['grep', '-ciE', '(warn|info) node-[0-9]+'],
    ['grep', '-oE', '[0-9]{2,}'],
    ['grep', '-vw', 'the', 'words'],
    ['grep', '-vF', '-e', 'señor', '-e', 'build', 'words'],
  ],
  programs: inBin('grep', 'src/grep'),
  files: { ...fromFolder('src', 'egrep fgrep'), ...fromFolder('debian', 'rgrep') },
} satisfies Recipe;

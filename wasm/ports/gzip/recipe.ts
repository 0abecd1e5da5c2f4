import { fromFolder, inBin, MAKE_GENERATED, type Recipe } from '../../driver/recipe.ts';
import coreutils from '../coreutils/recipe.ts';

const SCRIPTS = 'gunzip zcat zcmp zdiff zegrep zfgrep zforce zgrep zless zmore znew';

export default {
  name: 'gzip',
  source: { debian: 'gzip', version: '1.12' },
  answersFrom: coreutils,
  configure: ['ac_cv_path_GREP=grep'],
  patches: ['0001-sum-eight-bytes-at-a-time.patch'],
  cflags: ['-DUNALIGNED_OK'],
  build: [MAKE_GENERATED, 'make -C lib', `make gzip ${SCRIPTS}`],
  programs: inBin('gzip', 'gzip'),
  files: { ...fromFolder('.', SCRIPTS), ...inBin('uncompress', 'gunzip') },
} satisfies Recipe;

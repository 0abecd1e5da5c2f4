import { fromFolder, inBin, type Recipe } from '../../driver/recipe.ts';

const WITHOUT = ['HAVE_THREAD=0', 'HAVE_ZLIB=0', 'HAVE_LZMA=0', 'HAVE_LZ4=0'];

export default {
  name: 'zstd',
  source: { debian: 'libzstd', version: '1.5.4' },
  build: [`make -C programs zstd-release ${WITHOUT.join(' ')} ZSTD_LEGACY_SUPPORT=0 ZSTD_NO_ASM=1 BACKTRACE=0`],
  programs: inBin('zstd unzstd zstdcat', 'programs/zstd'),
  files: fromFolder('programs', 'zstdgrep zstdless'),
} satisfies Recipe;

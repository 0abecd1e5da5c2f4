import { fromFolder, inBin, type Recipe } from '../../driver/recipe.ts';
import coreutils from '../coreutils/recipe.ts';

export default {
  name: 'xz',
  source: { debian: 'xz-utils', version: '5.4.1' },
  answersFrom: coreutils,
  configure: [
    '--disable-threads',
    '--disable-sandbox',
    '--enable-unaligned-access',
    'gl_cv_posix_shell=/bin/sh',
    'ac_cv_have_decl_optreset=no',
  ],
  build: ['make -C src/liblzma', 'make -C src/xz', 'make -C src/scripts'],
  provides: { headers: ['src/liblzma/api'], archives: ['src/liblzma/.libs'] },
  programs: inBin('xz unxz xzcat lzma unlzma lzcat', 'src/xz/xz'),
  files: fromFolder('src/scripts', 'xzdiff xzgrep xzless xzmore'),
  links: { ...inBin('xzcmp', 'xzdiff'), ...inBin('xzegrep xzfgrep', 'xzgrep') },
} satisfies Recipe;

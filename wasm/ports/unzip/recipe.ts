import { fromFolder, inBin, type Recipe } from '../../driver/recipe.ts';
import bzip2 from '../bzip2/recipe.ts';

/** As in debian/rules. */
const DEFINES = `UNIX ACORN_FTYPE_NFS WILD_STOP_AT_DIR LARGE_FILE_SUPPORT UNICODE_SUPPORT UNICODE_WCHAR UTF8_MAYBE_NATIVE
  NO_LCHMOD DATE_FORMAT=DF_YMD USE_BZIP2 IZ_HAVE_UXUIDGID NOMEMCPY NO_WORKING_ISPRINT`;

export default {
  name: 'unzip',
  source: { debian: 'unzip', version: '6.0' },
  libraries: [bzip2],
  cflags: DEFINES.split(/\s+/).map((name: string): string => `-D${name}`),
  build: ['make -f unix/Makefile unzip CC=$CC CF=-I. LF2= D_USE_BZ2=-DUSE_BZIP2 L_BZ2=-lbz2'],
  looseFunctionPointers: true,
  programs: inBin('unzip zipinfo', 'unzip'),
  files: fromFolder('unix', 'zipgrep'),
} satisfies Recipe;

import { inBin, type Recipe } from '../../driver/recipe.ts';
import bzip2 from '../bzip2/recipe.ts';

/** What its own configure script, which must run its probes, finds on Debian. */
const DEFINES = [
  'UNIX',
  'UIDGID_NOT_16BIT',
  'BZIP2_SUPPORT',
  'LARGE_FILE_SUPPORT',
  'UNICODE_SUPPORT',
  'HAVE_DIRENT_H',
  'HAVE_TERMIOS_H',
];

export default {
  name: 'zip',
  source: { debian: 'zip', version: '3.0' },
  libraries: [bzip2],
  cflags: DEFINES.map((name: string): string => `-D${name}`),
  build: ['make -f unix/Makefile zip CC=$CC BIND=$CC CFLAGS=-I. LFLAGS2=-lbz2'],
  looseFunctionPointers: true,
  programs: inBin('zip', 'zip'),
} satisfies Recipe;

import { besideRecipe } from '../../driver/own-files.ts';
import { inBin, type Recipe } from '../../driver/recipe.ts';
import coreutils from '../coreutils/recipe.ts';
import zlib from '../zlib/recipe.ts';

export default {
  name: 'wget',
  source: { debian: 'wget', version: '1.21.3' },
  deferred: true,
  answersFrom: coreutils,
  libraries: [zlib],
  configure: [
    ...['ssl', 'libpsl', 'libuuid', 'metalink', 'cares'].map((name: string): string => `--without-${name}`),
    ...['iri', 'pcre', 'pcre2', 'ntlm', 'xattr', 'threads'].map((name: string): string => `--disable-${name}`),
  ],
  patches: ['0001-leave-through-the-gateway.patch', '0002-declare-the-scanners-end.patch'],
  ownFiles: [besideRecipe('wget', ['gateway.c', 'gateway.h'])],
  cflags: ['-Oz', '-DHAVE_SSL'],
  build: ['mv gateway.? src', 'make -C lib', 'cd src; $CC -I. -I../lib -c gateway.c; make LDFLAGS=gateway.o'],
  looseFunctionPointers: true,
  programs: inBin('wget', 'src/wget'),
} satisfies Recipe;

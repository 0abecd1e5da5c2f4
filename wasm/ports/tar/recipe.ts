import { INCLUDED_REGEX, inBin, type Recipe } from '../../driver/recipe.ts';
import coreutils from '../coreutils/recipe.ts';

export default {
  name: 'tar',
  source: { debian: 'tar', version: '1.34' },
  answersFrom: coreutils,
  configure: [
    '--with-lzma=xz',
    '--without-selinux',
    '--without-posix-acls',
    '--without-xattrs',
    INCLUDED_REGEX,
    'RSH=/usr/bin/rsh',
  ],
  build: ['make -C gnu', 'make -C lib', 'make -C src'],
  programs: inBin('tar', 'src/tar'),
} satisfies Recipe;

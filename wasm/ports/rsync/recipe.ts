import type { Recipe } from '../../driver/recipe.ts';
import popt from '../popt/recipe.ts';
import zlib from '../zlib/recipe.ts';

const DISABLED = 'acl-support debug lz4 md2man md5-asm openssl roll-asm roll-simd xattr-support xxhash zstd';
/** `configure` finds these by running a program. */
const WORKING = 'HAVE_C99_VSNPRINTF HAVE_SECURE_MKSTEMP HAVE_SOCKETPAIR MKNOD_CREATES_FIFOS';

export default {
  name: 'rsync',
  source: { debian: 'rsync', version: '3.5.0' },
  optional: true,
  libraries: [popt, zlib],
  // Debian removes the copies of these libraries, but `configure` still writes there.
  prepare: ['mkdir -p popt zlib; touch popt/dummy.in zlib/dummy.in'],
  configure: [
    '--with-included-zlib=no',
    ...DISABLED.split(' ').map((name: string): string => `--disable-${name}`),
    ...WORKING.split(' ').map((name: string): string => `rsync_cv_${name}=yes`),
    'rsync_cv_can_hardlink_special=yes',
    'rsync_cv_can_hardlink_symlink=yes',
  ],
  cflags: ['-Os'],
  build: ['make -o configure.sh -o config.h.in -o Makefile rsync'],
} satisfies Recipe;

import { inBin, type Recipe } from '../../driver/recipe.ts';
import coreutils from '../coreutils/recipe.ts';

const WITHOUT = ['libseccomp', 'zlib', 'bzlib', 'xzlib', 'zstdlib', 'lzlib'];

/** The compiled database has the same layout on every little-endian machine, so a native build can write it. */
const COMPILE_MAGIC = [
  `cd src; $CC_FOR_BUILD -w -DHAVE_CONFIG_H -DMAGIC='""' -I.. -I. -o native-file $(ar t .libs/libmagic.a | sed 's/o$/c/') file.c strlcpy.c strlcat.c -lm`,
  'mkdir misc; cd misc; ../src/native-file -C -m ../magic/Magdir; mv Magdir.mgc magic.mgc',
];

export default {
  name: 'file',
  source: { debian: 'file', version: '5.44' },
  answersFrom: coreutils,
  configure: ['--datadir=/usr/share', ...WITHOUT.map((name: string): string => `--disable-${name}`)],
  cflags: ['-Oz'],
  build: ['make -C src magic.h', 'make -C src file', ...COMPILE_MAGIC],
  programs: inBin('file', 'src/file'),
  trees: { '/usr/share/misc': 'misc' },
} satisfies Recipe;

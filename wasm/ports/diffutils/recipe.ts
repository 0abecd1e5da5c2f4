import { together } from '../../driver/together.ts';
import coreutils from '../coreutils/recipe.ts';

export default together(
  {
    name: 'diffutils',
    source: { debian: 'diffutils', version: '3.8' },
    answersFrom: coreutils,
    configure: ['PR_PROGRAM=/usr/bin/pr'],
    patches: ['0001-say-byte-without-translations.patch'],
    // gnulib's stack overflow handler takes any Linux for one on a processor that it knows.
    cflags: ['-U__linux__'],
    build: ['make -C lib', 'make -C src'],
  },
  { cmp: 'src/cmp.o', diff: 'src/diff.o', diff3: 'src/diff3.o', sdiff: 'src/sdiff.o' },
  'src/*.o lib/libdiffutils.a',
);

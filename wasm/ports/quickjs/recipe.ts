import { besideRecipe } from '../../driver/own-files.ts';
import type { Recipe } from '../../driver/recipe.ts';

const SOURCES = 'engine.c dtoa.c libregexp.c libunicode.c cutils.c';
const FLAGS = `-fwrapv -DNDEBUG -D_GNU_SOURCE -DCONFIG_VERSION="\\"$(cat VERSION)\\""`;

export default {
  name: 'quickjs',
  source: { debian: 'quickjs', version: '2025.04.26', suite: 'trixie' },
  optional: true,
  patches: [
    '0001-suit-wasm.patch',
    '0002-report-errors-as-v8-does.patch',
    '0003-accept-newer-module-syntax.patch',
    '0004-pass-on-a-modules-failure.patch',
    '0005-await-the-closing-of-an-async-iterator.patch',
    '0006-unwind-as-calls-deepen.patch',
    '0007-name-evaluated-code-after-its-caller.patch',
    '0008-find-local-times-near-a-clock-change.patch',
  ],
  ownFiles: [besideRecipe('quickjs', ['engine.c', 'engine.h', 'precompile.c'])],
  build: [
    `$CC ${FLAGS} -c ${SOURCES}`,
    '$AR rcs libquickjs.a *.o',
    `$CC_FOR_BUILD ${FLAGS} -w -o precompile precompile.c ${SOURCES} -lm -lpthread`,
  ],
  provides: { headers: ['.'], archives: ['.'] },
} satisfies Recipe;

import { runtimeUnits } from '../../../packages/node/bundle.ts';
import { besideRecipe } from '../../driver/own-files.ts';
import { inBin, type Recipe } from '../../driver/recipe.ts';
import quickjs from '../quickjs/recipe.ts';

export default {
  name: 'node',
  source: quickjs.source,
  optional: true,
  libraries: [quickjs],
  ownFiles: [besideRecipe('node', ['main.c', 'system-calls.c', 'bridge.h']), runtimeUnits],
  build: [
    `$CC -DCONFIG_VERSION="\\"$(cat VERSION)\\"" -o node main.c system-calls.c -lquickjs`,
    'cd runtime && $BUILT_quickjs/precompile $(find * -type f ! -name LICENSES)',
  ],
  stackBytes: 24 << 20,
  twinned: ['JS_CallInternal'],
  programs: inBin('node npm npx', 'node'),
  links: inBin('nodejs', 'node'),
  trees: { '/usr/lib/node': 'runtime' },
} satisfies Recipe;

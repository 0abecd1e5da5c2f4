import { inBin, keepOnly, type Recipe } from '../../driver/recipe.ts';
import { gnulib, gnulibConfig } from '../tar/recipe.ts';

const VERSION = '0.21';
const LIBRARY = 'gettext-runtime/gnulib-lib';

export default {
  name: 'envsubst',
  source: { debian: 'gettext', version: VERSION },
  libraries: [gnulib],
  prepare: [
    keepOnly(`gettext-runtime/src/envsubst.c ${LIBRARY}/binary-io.? ${LIBRARY}/noreturn.h ${LIBRARY}/relocatable.h`),
  ],
  cflags: ['-Oz', '-I.', '-DHAVE_CONFIG_H', `-idirafter${LIBRARY}`],
  build: [
    gnulibConfig({ VERSION, PACKAGE: 'gettext-runtime', LOCALEDIR: '/usr/share/locale' }),
    // Only translations spell a name in another way.
    "echo '#define proper_name(name) name' >propername.h",
    `$CC gettext-runtime/src/envsubst.c ${LIBRARY}/binary-io.c -o envsubst -lgnu`,
  ],
  programs: inBin('envsubst', 'envsubst'),
} satisfies Recipe;

import freetype from '../freetype/recipe.ts';
import libjpeg from '../libjpeg/recipe.ts';
import libz from '../libz/recipe.ts';
import { extension } from '../python-data/extension.ts';

/** It would find the build machine's. */
const LACKING = 'platform-guessing imagequant jpeg2000 lcms raqm tiff webp webpmux xcb'.replace(/\S+/g, '--disable-$&');

export default extension({
  name: 'pillow',
  source: { debian: 'pillow', version: '9.4.0' },
  libraries: [freetype, libjpeg, libz],
  setup: `build_ext -j $JOBS ${LACKING} --enable-freetype \
    -I "$BUILT_freetype/include:$BUILT_libjpeg:$BUILT_libz" -L "$BUILT_freetype:$BUILT_libjpeg:$BUILT_libz"`,
});

import { archiveOf, keepOnly, type Recipe } from '../../driver/recipe.ts';

const MODULES = 'autofit bdf cff pcf pfr psaux pshinter psnames raster sdf sfnt smooth svg truetype type1 type42';

export default {
  name: 'freetype',
  source: { debian: 'freetype', version: '2.12.1' },
  optional: true,
  prepare: [keepOnly('include src')],
  cflags: ['-fPIC', '-Os', '-Iinclude', '-DFT2_BUILD_LIBRARY'],
  build: [
    archiveOf('libfreetype.a', {
      'src/base': 'ftbase ftbbox ftbitmap ftdebug ftglyph ftinit ftmm ftstroke ftsystem fttype1',
      src: `${MODULES.replace(/\S+/g, '$&/$&')} cid/type1cid gzip/ftgzip lzw/ftlzw winfonts/winfnt`,
    }),
  ],
  provides: { headers: ['include'], archives: ['.'] },
} satisfies Recipe;

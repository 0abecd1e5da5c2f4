import type { Recipe } from '../../driver/recipe.ts';

export default {
  name: 'libjpeg',
  source: { debian: 'libjpeg-turbo', version: '2.1.5' },
  optional: true,
  tools: ['cmake'],
  cflags: ['-fPIC'],
  build: [
    `cmake -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=wasm32 -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY \
      -DCMAKE_AR=/usr/bin/$AR -DCMAKE_RANLIB=/usr/bin/$RANLIB -DENABLE_SHARED=0 -DWITH_SIMD=0 -DWITH_TURBOJPEG=0 .`,
    'make jpeg-static',
  ],
  provides: { headers: ['.'], archives: ['.'] },
} satisfies Recipe;

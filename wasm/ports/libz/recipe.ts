import type { Recipe } from '../../driver/recipe.ts';
import zlib from '../zlib/recipe.ts';

// zlib, for side modules.

export default { ...zlib, name: 'libz', optional: true, cflags: [...zlib.cflags, '-fPIC'] } satisfies Recipe;

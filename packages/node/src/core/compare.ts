export const { isDeepStrictEqual }: Loose = require('assert/build/internal/util/comparisons.js');

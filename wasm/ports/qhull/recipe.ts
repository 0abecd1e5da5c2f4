import { archiveOf, type Recipe } from '../../driver/recipe.ts';

const FILES = 'geom geom2 global io libqhull mem merge poly poly2 qset random stat user usermem userprintf';

export default {
  name: 'qhull',
  source: { debian: 'qhull', version: '2020.2' },
  optional: true,
  cflags: ['-fPIC', '-Os'],
  build: [archiveOf('libqhull_r.a', { 'src/libqhull_r': FILES.replace(/\S+/g, '$&_r') })],
  provides: { headers: ['src'], archives: ['.'] },
} satisfies Recipe;

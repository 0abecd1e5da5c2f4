import { together } from '../../driver/together.ts';
import coreutils from '../coreutils/recipe.ts';

export default together(
  {
    name: 'findutils',
    source: { debian: 'findutils', version: '4.9.0' },
    answersFrom: coreutils,
    configure: ['--enable-d_type-optimisation', '--without-selinux'],
    patches: ['0001-take-the-locales-yes.patch'],
    build: ['make -C gl', 'make -C lib', 'make -C find find', 'make -C xargs xargs'],
  },
  { find: 'find/ftsfind.o', xargs: 'xargs/xargs.o' },
  'find/libfindtools.a lib/libfind.a gl/lib/libgnulib.a',
);

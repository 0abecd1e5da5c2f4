import { inBin, type Recipe } from '../../driver/recipe.ts';
import { gnulib, gnulibConfig } from '../tar/recipe.ts';

const VERSION = '1.9';

export default {
  name: 'time',
  source: { debian: 'time', version: VERSION },
  libraries: [gnulib],
  cflags: ['-Oz', '-I.', '-DHAVE_WAIT3', '-DRETSIGTYPE=void', '-DGETRUSAGE_RETURNS_KB'],
  build: [
    gnulibConfig({
      VERSION,
      PACKAGE_NAME: 'GNU Time',
      PACKAGE_URL: 'https://www.gnu.org/software/time/',
      PACKAGE_BUGREPORT: 'bug-time@gnu.org',
    }),
    '$CC src/*.c -o time -lgnu',
  ],
  programs: inBin('time', 'time'),
} satisfies Recipe;

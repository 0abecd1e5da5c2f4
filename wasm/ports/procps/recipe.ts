import { fromFolder, inBin, MAKE_GENERATED, type Recipe } from '../../driver/recipe.ts';
import coreutils from '../coreutils/recipe.ts';

const COMMANDS = 'free kill pgrep uptime';

export default {
  name: 'procps',
  source: { debian: 'procps', version: '4.0.2' },
  answersFrom: coreutils,
  configure: ['--without-ncurses', '--without-systemd', '--disable-numa', 'PKG_CONFIG=true'],
  cflags: ['-Oz'],
  build: [MAKE_GENERATED, `make src/ps/pscommand ${COMMANDS.replace(/\w+/g, 'src/$&')}`],
  looseFunctionPointers: true,
  programs: { ...fromFolder('src', COMMANDS), ...inBin('ps', 'src/ps/pscommand'), ...inBin('pkill', 'src/pgrep') },
} satisfies Recipe;

import { MAKE_GENERATED } from '../../driver/recipe.ts';
import { together } from '../../driver/together.ts';
import coreutils from '../coreutils/recipe.ts';

const COMMANDS = 'free kill pgrep uptime';

export default together(
  {
    name: 'procps',
    source: { debian: 'procps', version: '4.0.2' },
    answersFrom: coreutils,
    configure: ['--without-ncurses', '--without-systemd', '--disable-numa', 'PKG_CONFIG=true'],
    cflags: ['-Oz'],
    build: [MAKE_GENERATED, `make src/ps/pscommand ${COMMANDS.replace(/\w+/g, 'src/$&')}`],
    looseFunctionPointers: true,
  },
  {
    free: 'src/free.o',
    kill: 'src/kill.o',
    'pgrep pkill': 'src/pgrep.o',
    ps: 'src/ps/display.o',
    uptime: 'src/uptime.o',
  },
  'src/ps/*.o local/*.o library/.libs/libproc2.a',
);

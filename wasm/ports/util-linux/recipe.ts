import { inBin, LINK_KERNEL_HEADERS, MAKE_GENERATED } from '../../driver/recipe.ts';
import { together } from '../../driver/together.ts';
import coreutils from '../coreutils/recipe.ts';

const COMMANDS = 'column flock getopt hexdump logger rev setsid uuidgen';
const WITHOUT = 'python systemd udev ncursesw tinfo readline libz libmagic cap-ng user btrfs econf';

export default together(
  {
    name: 'util-linux',
    source: { debian: 'util-linux', version: '2.38.1' },
    answersFrom: coreutils,
    configure: [
      ...WITHOUT.split(' ').map((name: string): string => `--without-${name}`),
      // Its library needs Linux's headers to compile, though these commands use none of those parts.
      'ac_cv_header_linux_version_h=yes',
    ],
    patches: ['0001-count-in-64-bits.patch'],
    cflags: ['-idirafter', 'kernel'],
    build: [LINK_KERNEL_HEADERS, MAKE_GENERATED, `make ${COMMANDS}`],
    links: inBin('hd', 'hexdump'),
  },
  {
    column: 'text-utils/column-column.o',
    flock: 'sys-utils/flock.o',
    getopt: 'misc-utils/getopt.o',
    hexdump: 'text-utils/hexdump.o',
    logger: 'misc-utils/logger-logger.o',
    rev: 'text-utils/rev.o',
    setsid: 'sys-utils/setsid.o',
    uuidgen: 'misc-utils/uuidgen-uuidgen.o',
  },
  'text-utils/hexdump-*.o lib/monotonic.o lib/timer.o lib/logger-strv.o .libs/*.a',
);

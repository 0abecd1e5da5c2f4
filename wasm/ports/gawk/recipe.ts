import { inBin, type Port } from '../../driver/port.ts';
import coreutils from '../coreutils/recipe.ts';

export default {
  name: 'gawk',
  source: { debian: 'gawk', version: '5.2.1' },
  answersFrom: coreutils,
  configure: ['--disable-extensions', '--disable-pma', '--disable-mpfr', '--without-readline'],
  // Its `configure` finds these only by running a program.
  cflags: ['-DPRINTF_HAS_A_FORMAT', '-DPRINTF_HAS_F_FORMAT'],
  build: ['make -C support', 'make gawk'],
  stackBytes: 4 << 20,
  looseFunctionPointers: true,
  programs: inBin('gawk', 'gawk'),
  links: inBin('awk nawk', 'gawk'),
} satisfies Port;

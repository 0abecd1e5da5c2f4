import { inBin, type Port } from '../../driver/port.ts';
import coreutils from '../coreutils/recipe.ts';

export default {
  name: 'gawk',
  source: { debian: 'gawk', version: '5.2.1' },
  answersFrom: coreutils,
  configure: ['--disable-extensions', '--disable-pma', '--disable-mpfr', '--without-readline'],
  build: ['make -C support', 'make gawk'],
  stackBytes: 4 << 20,
  looseFunctionPointers: true,
  programs: inBin('gawk', 'gawk'),
  links: inBin('awk nawk', 'gawk'),
} satisfies Port;

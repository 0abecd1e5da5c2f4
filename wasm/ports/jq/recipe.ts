import { AUTORECONF, inBin, MAKE_GENERATED, type Port } from '../../driver/port.ts';
import oniguruma from '../oniguruma/recipe.ts';

export default {
  name: 'jq',
  source: { debian: 'jq', version: '1.6' },
  ...AUTORECONF,
  libraries: [oniguruma],
  configure: ['--disable-maintainer-mode', '--disable-docs', '--disable-valgrind'],
  patches: ['0001-compile-only-the-builtins-in-use.patch'],
  // LTO, as its values are read through tiny functions in another file. musl lacks gamma, an old name for lgamma.
  cflags: ['-flto', '-DHAVE_GAMMA', '-Dgamma(x)=lgamma(x)'],
  build: [MAKE_GENERATED, 'make jq'],
  stackBytes: 8 << 20,
  // Its table of builtins holds functions of every arity, and oniguruma's hash tables are as loose.
  looseFunctionPointers: true,
  twinned: ['jq_next'],
  programs: inBin('jq', 'jq'),
} satisfies Port;

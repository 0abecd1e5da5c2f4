import { AUTORECONF, inBin, MAKE_GENERATED, type Recipe } from '../../driver/recipe.ts';
import oniguruma from '../oniguruma/recipe.ts';

export default {
  name: 'jq',
  // Debian 12's 1.6 rounds every number that passes through it.
  source: { debian: 'jq', version: '1.7.1', suite: 'trixie' },
  ...AUTORECONF,
  libraries: [oniguruma],
  configure: ['--disable-maintainer-mode', '--disable-docs', '--disable-valgrind'],
  patches: ['0001-compile-only-the-builtins-in-use.patch'],
  cflags: [
    // musl lacks gamma, an old name for lgamma, and glibc lacks pow10.
    '-DHAVE_GAMMA',
    '-Dgamma(x)=lgamma(x)',
    '-UHAVE_POW10',
    // There is one thread, and a thread-local variable in a trained program gets a wrong address.
    '-D__thread=',
    // `--run-tests` would start threads.
    '-UHAVE_PTHREAD',
  ],
  build: [MAKE_GENERATED, 'make jq'],
  stackBytes: 8 << 20,
  // Its table of builtins holds functions of every arity, and oniguruma's hash tables are as loose.
  looseFunctionPointers: true,
  twinned: ['jq_next'],
  training: [
    ['jq', '.', 'json'],
    ['jq', '-r', '.[] | select(.level == "WARN" and .bytes > 10) | "\\(.host) \\(.notes[0])"', 'json'],
    ['jq', '-c', 'map({ id, size: (.bytes * 2) }) | sort_by(.size) | length', 'json'],
    ['jq', 'group_by(.host) | map([.[].bytes] | add)', 'json'],
    ['jq', '-c', '.[:300][] | .id += 1 | del(.time) | with_entries(select(.key != "path")) | keys', 'json'],
    ['jq', 'reduce .[] as $e ({}; .[$e.level] += $e.bytes - 1) | [..] | unique', 'json'],
    ['jq', '-rR', 'split(",") | [(.[3] | tonumber | tostring), (.[1] | ltrimstr("I"))] | @tsv, join("-")', 'csv'],
  ],
  compact: true,
  programs: inBin('jq', 'jq'),
} satisfies Recipe;

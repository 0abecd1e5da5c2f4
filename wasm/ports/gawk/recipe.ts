import { besideRecipe } from '../../driver/own-files.ts';
import { inBin, type Recipe } from '../../driver/recipe.ts';
import coreutils from '../coreutils/recipe.ts';

const EXTENSIONS = 'filefuncs fnmatch fork inplace intdiv ordchr readdir readfile revoutput revtwoway rwarray time';
/** What the extensions' own `configure` would find. */
const FOUND = `CONFIG_H DECL_DIRFD DIRENT_H DIRFD FDOPENDIR FNMATCH FNMATCH_H GETDTABLESIZE GETTIMEOFDAY LIMITS_H
  NANOSLEEP SELECT STATVFS SYS_STATVFS_H SYS_SYSMACROS_H`;
/** gawk has a `stack_top` of its own. */
const COMPILE = `$CC -I. -Iextension -Dstack_top=extension_stack_top ${FOUND.replace(/(\w+)\s*/g, '-DHAVE_$1 ')}-c`;

export default {
  name: 'gawk',
  source: { debian: 'gawk', version: '5.2.1' },
  answersFrom: coreutils,
  configure: ['--disable-extensions', '--disable-pma', '--disable-mpfr', '--without-readline'],
  // Its `configure` finds the last two only by running a program.
  cflags: ['-DDYNAMIC', '-DPRINTF_HAS_A_FORMAT', '-DPRINTF_HAS_F_FORMAT'],
  patches: [
    '0001-hash-and-find-records-faster.patch',
    '0002-count-in-64-bits.patch',
    '0003-hand-big-numbers-to-another-build.patch',
  ],
  ownRegex: 'support',
  ownFiles: [besideRecipe('gawk', ['built-in-extensions.c'])],
  build: [
    `mkdir linked found; for name in ${EXTENSIONS}; do
      ${COMPILE} -Ddl_load=load_$name -Dplugin_is_GPL_compatible=gpl_$name extension/$name.c -o linked/$name.o
      echo "EXTENSION($name)" >>extensions.def; echo 'This extension is linked into gawk.' >found/$name.so
    done`,
    `for name in built-in-extensions extension/stack extension/gawkfts; do ${COMPILE} $name.c -o linked/\${name#*/}.o; done`,
    'make -C support',
    'make gawk GAWKLIBEXT=so LIBS="$(echo linked/*.o)"',
    'mkdir library; cp awklib/eg/lib/*.awk library',
  ],
  stackBytes: 4 << 20,
  twinned: ['r_interpret'],
  // They run once, and an engine optimises a large function after a few turns of its loop.
  keptSmall: ['yyparse', 'yylex'],
  training: [
    ['gawk', '{ print $2, $NF }'],
    [
      'gawk',
      '-F,',
      '$2 == "WARN" && $5 > 100 { bytes[$3] += $5; n++ } END { for (h in bytes) print h, bytes[h] / n }',
      'csv',
    ],
    ['gawk', '/items\\/[1-3]/ || $3 ~ /^node-1/ { printf "%-8s %6d %.1f\\n", $2, NR, $5 / 7 }'],
    ['gawk', '{ for (i = 1; i <= NF; i++) if (!seen[tolower($i)]++) size += length($i) } END { print size }', 'words'],
    [
      'gawk',
      '{ sub(/T.*Z/, ""); gsub(/[aeiou]/, "_"); n = split($NF, part, "/"); $2 = substr($2, 1, 3) part[n]; print }',
    ],
    [
      'gawk',
      'function f(x) { return x * x % 11 - 1 } { k = 0; while (k < 8) sum = sum + f(k++) } index($0, "-2") { m++ }',
    ],
  ],
  programs: inBin('gawk', 'gawk'),
  links: inBin('awk nawk', 'gawk'),
  trees: { '/usr/lib/gawk': 'found', '/usr/share/awk': 'library' },
} satisfies Recipe;

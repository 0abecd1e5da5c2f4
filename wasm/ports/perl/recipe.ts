import { fromFolder, inBin, type Recipe } from '../../driver/recipe.ts';
import libperl, { MAKE } from '../libperl/recipe.ts';

const LIBRARY = '/usr/share/perl/5.36';

/** Each is loaded when first entered. */
const FOLDERS =
  `App Archive B CORE CPAN Compress Encode ExtUtils IO Locale Math Module Net Pod TAP Test Test2 Text Unicode pod
  unicore unicore/To unicore/lib`.split(/\s+/);
const treeOf = (folder: string): string => `trees/${folder.replace('/', '-')}`;

const UTILITIES =
  'corelist encguess json_pp piconv pod2html prove ptar ptardiff ptargrep shasum splain streamzip zipdetails';

/** One file remembers where libperl was built. It keeps its time, or make would start again. */
const TAKE_OVER = `cp -a "$BUILT_libperl"/. .; sed -Ei "s|/[^ ]*/libperl-configure-[0-9a-f]+|$PWD|" lib/buildcustomize.pl
  touch -r "$BUILT_libperl/lib/buildcustomize.pl" lib/buildcustomize.pl`;

/** Leaves out tests, manuals, and what only the build needed. */
const STANDARD_LIBRARY = `mkdir trees; cp -rL lib trees/library; cd trees/library
  find . -name t -type d -prune -exec rm -r {} +
  find . -type f \\( -name '*.t' -o -name '*.pod' -o -name .exists -o -name .gitignore \\) -delete
  rm -r auto buildcustomize.pl; find unicore -name '*.txt' ! -name Blocks.txt ! -name NamedSequences.txt ! -name SpecialCasing.txt -delete
  rm -f unicore/mktables* unicore/Makefile unicore/README.perl; rm -r unicore/auxiliary unicore/emoji unicore/extracted; find . -type d -empty -delete
  mkdir -p CORE pod; cp ../../*.h CORE; cp ../../pod/perldiag.pod pod
  ${FOLDERS.toReversed()
    .map((folder: string): string => `mv ${folder} ../../${treeOf(folder)}`)
    .join('; ')}`;

export default {
  name: 'perl',
  source: libperl.source,
  optional: true,
  libraries: [libperl],
  cflags: ['-Os'],
  build: [
    TAKE_OVER,
    `TIME_HIRES_DONT_RUN_PROBES=1 ${MAKE} perl utils/Makefile`,
    `make -C utils PERL=../miniperl ${UTILITIES}`,
    STANDARD_LIBRARY,
  ],
  stackBytes: 4 << 20,
  looseFunctionPointers: true,
  programs: inBin('perl', 'perl'),
  links: inBin('perl5.36.0', 'perl'),
  files: {
    ...fromFolder('utils', UTILITIES),
    ...fromFolder('cpan/podlators/scripts', 'pod2man pod2text'),
    ...fromFolder('cpan/Pod-Usage', 'pod2usage'),
    ...fromFolder('cpan/Pod-Checker', 'podchecker'),
  },
  trees: {
    [LIBRARY]: 'trees/library',
    ...Object.fromEntries(FOLDERS.map((folder: string): string[] => [`${LIBRARY}/${folder}`, treeOf(folder)])),
  },
} satisfies Recipe;

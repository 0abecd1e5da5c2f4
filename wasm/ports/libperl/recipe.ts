import { besideRecipe } from '../../driver/own-files.ts';
import type { Recipe } from '../../driver/recipe.ts';

// The interpreter and the Unicode tables. They are apart from the perl recipe because they are slow to make.

/** The libc lacks these, or the kernel does. Perl does without what it is told is missing. */
const MISSING = `usedl usethreads useithreads usemultiplicity d_backtrace d_dladdr d_dlerror d_dlopen d_finitel d_gnulibc
  d_j0l d_msg d_msgctl d_msgget d_msgrcv d_msgsnd d_ndbm d_off64_t d_prctl d_prctl_set_name d_pthread_yield d_qgcvt d_sem
  d_semctl d_semget d_semop d_shm d_shmat d_shmctl d_shmdt d_shmget d_strtoq d_strtouq d_thread_local i_db i_dbm i_dlfcn
  i_execinfo i_gdbm i_gdbm_ndbm i_ndbm`;

/** These need another library or System V's IPC, or serve only to test and port extensions. */
const LEFT_OUT = 'DB_File|GDBM_File|NDBM_File|ODBM_File|IPC/SysV|XS/APItest|XS/Typemap|Devel/PPPort';
/** The tables for Chinese, Japanese and Korean would add megabytes to the memory of every process. */
const ENCODINGS = ['Byte', 'Symbol', 'Unicode', 'EBCDIC'];

/** The build runs miniperl. Only three of its files differ from those in the machine's own libperl. */
const MINIPERL = `mkdir native; cp *.h *.inc op.c perl.c universal.c miniperlmain.c generate_uudmap.c native; cd native
  cp "$(perl -MConfig -e 'print $Config{archlibexp}')/CORE/config.h" .
  $CC_FOR_BUILD generate_uudmap.c -o generate_uudmap
  $CC_FOR_BUILD -w $(perl -MConfig -e 'print $Config{ccflags}') -DPERL_CORE -DPERL_IS_MINIPERL -DPERL_EXTERNAL_GLOB \
    op.c perl.c universal.c miniperlmain.c -l:libperl.a -lm -lcrypt -o miniperl`;

/** Configure must run its probes, so Debian keeps the answers of each architecture for cross builds. */
const ANSWERS = `. debian/cross/armhf/config.sh.static
  kept() { printf '%s\\n' "$@" | grep -vxE '${LEFT_OUT}' | xargs; }
  linked="$(kept $dynamic_ext) ${ENCODINGS.map((name: string): string => `Encode/${name}`).join(' ')}"
  {
    sed -E '/^config_arg[1-9]/d; s/"L([dioxXu])"/"ll\\1"/; s/^(d_\\w+_r)=.*/\\1='"'undef'/" debian/cross/armhf/config.sh.static
    cat answers.sh
    printf "%s='undef'\\n" ${MISSING.replace(/\s+/g, ' ')}
    printf "%s='%s'\\n" dynamic_ext '' static_ext "$linked" nonxs_ext "$(kept $nonxs_ext)" extensions "$(kept $extensions)"
  } | grep -E '^\\w+=' | tac | sort -s -u -t= -k1,1 >config.sh`;

/** Without `make depend`, and without the parts of a miniperl for wasm. */
export const MAKE = 'make -f Makefile -o makefile miniperl_objs= miniperl_dep=';

export default {
  name: 'libperl',
  source: { debian: 'perl', version: '5.36.0' },
  optional: true,
  tools: ['libperl-dev'],
  patches: ['0001-leave-through-the-gateway.patch', '0002-count-in-64-bits.patch'],
  ownFiles: [besideRecipe('libperl', ['answers.sh'])],
  build: [
    'sh debian/gen-patchlevel -p DEBPKG: debian/patches/series >patchlevel-debian.h',
    MINIPERL,
    ANSWERS,
    'for script in config_h cflags Makefile myconfig; do sh $script.SH; done',
    `${MAKE} lib/buildcustomize.pl bitcount.h`,
    `${MAKE} git_version.h lib/Config.pm`,
    // One table would serve only Perl's own tests.
    `sed -i 's/ -maketest//' Makefile; echo 'objects: $(perllib_objs)' | ${MAKE} -f - uni.data objects`,
  ],
} satisfies Recipe;

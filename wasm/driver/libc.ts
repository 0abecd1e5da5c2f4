import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { CORES, contentOf, digest, filesIn, type Stage, stage } from './cache.ts';
import type { Log } from './log.ts';
import type { Recipe, Source } from './recipe.ts';
import { patchRegex, REGEX_PATCHES_KEY } from './regex-patches.ts';
import { sourceStage, treeOf } from './sources.ts';
import { BITCODE_FLAGS, BUILTINS, TARGET_FLAGS, WASM, withX87Arithmetic } from './toolchain.ts';

export const LIBC_SOURCES = {
  musl: { debian: 'musl', version: '1.2.3' },
  glibc: { debian: 'glibc', version: '2.36' },
  dlmalloc: { debian: 'wasi-libc', version: '0.0~git20220510' },
} satisfies Record<string, Source>;

const LIBC = join(WASM, 'libc');
const OVERLAY = join(LIBC, 'overlay');
const musl = sourceStage(LIBC_SOURCES.musl);
const glibc = sourceStage(LIBC_SOURCES.glibc);
const dlmalloc = sourceStage(LIBC_SOURCES.dlmalloc);

/** Our architecture is x32, with x86-64's plain call numbers and AArch64's 128-bit long double. */
const ASSEMBLE_ARCHITECTURE = [
  'mkdir -p arch/wasm32/bits',
  'cd arch/x32; cp kstat.h ../wasm32; cd bits; cp fcntl.h limits.h posix.h signal.h stat.h statfs.h stdint.h ../../wasm32/bits',
  'cp arch/x86_64/bits/syscall.h.in arch/aarch64/bits/float.h arch/wasm32/bits',
];
const INSTALL_HEADERS = [
  'make -s ARCH=wasm32 prefix="$PWD/sysroot" install-headers',
  // Programs ask for these libraries by name; their functions are in the libc.
  'mkdir sysroot/lib; for name in c m rt pthread dl util crypt resolv; do llvm-ar-19 rc sysroot/lib/lib$name.a; done',
];
const GLIBC_HEADERS = ['posix/regex.h', 'posix/fnmatch.h'];

/** What a `configure` script can learn from our headers. */
export const LIBC_INTERFACE: string = digest([
  musl.key,
  ASSEMBLE_ARCHITECTURE,
  GLIBC_HEADERS,
  contentOf(OVERLAY, (name: string): boolean => /^(include\/(?!inline\/)|arch\/wasm32\/bits\/)/.test(name)),
]);
export const LIBC_HEADERS: string = digest([LIBC_INTERFACE, contentOf(join(OVERLAY, 'include/inline'))]);

/** musl's tree under our overlay. A file that the overlay replaces stays beside it as musl-NAME. */
export const libcTree: Stage = stage({
  owner: 'libc',
  step: 'headers',
  inputs: [musl.key, glibc.key, LIBC_HEADERS, INSTALL_HEADERS, contentOf(OVERLAY)],
  needs: [musl, glibc],
  async run(folder: string, log: Log): Promise<void> {
    await log.run(['cp', '-a', `${treeOf(musl)}/.`, '.'], folder);
    await log.shell(ASSEMBLE_ARCHITECTURE, folder);
    for (const name of filesIn(OVERLAY)) {
      const target = join(folder, name);
      mkdirSync(dirname(target), { recursive: true });
      if (existsSync(target)) renameSync(target, join(dirname(target), `musl-${basename(name)}`));
      copyFileSync(join(OVERLAY, name), target);
    }
    for (const name of GLIBC_HEADERS) copyFileSync(join(treeOf(glibc), name), join(folder, 'include', basename(name)));
    await log.shell(INSTALL_HEADERS, folder);
  },
});

export const SYSROOT: string = join(libcTree.path, 'sysroot');

const HOSTED_FLAGS = [...TARGET_FLAGS, '-O2', '-std=gnu11'];
const FLAGS = [...HOSTED_FLAGS, '-ffreestanding'];
const INTERNAL_FOLDERS = ['arch/wasm32', 'arch/generic', 'obj/include', 'src/include', 'src/internal', 'include'];
const INTERNAL_INCLUDES = [
  '-D__HERMITSH_LIBC__',
  ...INTERNAL_FOLDERS.map((folder: string): string => `-isystem${join(libcTree.path, folder)}`),
];

const BORROWED_FLAGS = ['-DNDEBUG', '-Wno-everything', '-Werror=implicit-function-declaration'];
const OWN_HEADERS = ['include', 'borrowed'].map((folder: string): string =>
  contentOf(join(LIBC, folder), (file: string): boolean => file.endsWith('.h')),
);
const includeLast = (folder: string): string => `-idirafter${folder}`;

/** Parts of musl that need shared memory, ELF or a call number chosen at run time, or that we compile ourselves. */
const LEFT_OUT =
  /^(aio|ipc|malloc|mq|setjmp)\/|^ldso\/(?!dlerror|dlopen|dlclose|dlsym|__dlsym|dladdr)|^env\/__(init_tls|libc_start_main|reset_tls)|^thread\/(pthread_(create|cancel)|synccall|__syscall_cp|__unmapself|__tls_get_addr)|^time\/timer_|^unistd\/setxid|^misc\/syscall|^linux\/(membarrier|ptrace)|^regex\/(reg|tre|fnmatch)|^errno\/__errno|^internal\/(version|vdso)/;

const muslArchive = (flags: readonly string[]): Stage =>
  stage({
    owner: 'libc',
    step: 'musl',
    inputs: [libcTree.key, flags, LEFT_OUT.source],
    needs: [libcTree],
    async run(folder: string, log: Log): Promise<void> {
      const root = join(libcTree.path, 'src');
      const sources = filesIn(root).filter(
        (name: string): boolean => /^\w+\/\w+\.c$/.test(name) && !LEFT_OUT.test(name),
      );
      writeFileSync(join(folder, 'sources'), sources.map((name: string): string => join(root, name)).join('\0'));
      const compile = ['clang-19', ...flags, ...INTERNAL_INCLUDES, '-D_XOPEN_SOURCE=700', '-w', '-c'];
      await log.run(['xargs', '-0', '-a', 'sources', '-n', '50', '-P', `${CORES}`, ...compile], folder);
      await log.shell(['llvm-ar-19 rcD musl.a *.o', 'rm *.o sources'], folder);
    },
  });

/** The functions whose last digits would differ with musl's, and their helpers. */
const MATHS_FILES = `s_sin s_sincos s_tan branred sincostab e_asin s_atan e_atan2 e_sinh e_cosh s_tanh e_acosh e_exp10
  s_expm1 e_log10 s_log1p s_cbrt e_hypot s_erf e_j0 e_j1 e_jn e_gamma_r ../ldbl-96/gamma_product e_lgamma_r lgamma_neg lgamma_product`.split(
  /\s+/,
);
const MATHS_FOLDERS = ['sysdeps/ieee754/dbl-64', 'sysdeps/ieee754', 'sysdeps/generic', 'math', '.', 'include'];

const maths = stage({
  owner: 'libc',
  step: 'maths',
  inputs: [libcTree.key, FLAGS, MATHS_FILES, MATHS_FOLDERS, OWN_HEADERS],
  needs: [libcTree],
  brief: true,
  async run(folder: string, log: Log): Promise<void> {
    const folders = MATHS_FOLDERS.map((name: string): string => join(treeOf(glibc), name));
    const includes = [`-I${LIBC}/borrowed`, `-isystem${SYSROOT}/include`, ...folders.map(includeLast)];
    const sources = MATHS_FILES.map((name: string): string => join(folders[0], `${name}.c`));
    const flags = [...FLAGS, '-D_GNU_SOURCE', ...BORROWED_FLAGS, '-include', 'maths.h'];
    await log.run(['clang-19', ...flags, ...includes, '-c', ...sources], folder);
    const product = join(folder, 'gamma_product.o');
    writeFileSync(product, withX87Arithmetic(readFileSync(product)));
    await log.shell(['llvm-ar-19 rcD maths.a *.o', 'rm *.o'], folder);
  },
});

const TABLE_GENERATOR = join(LIBC, 'generate/character-tables.c');
export const characterTables = stage({
  owner: 'libc',
  step: 'character-tables',
  inputs: contentOf(TABLE_GENERATOR),
  brief: true,
  async run(folder: string, log: Log): Promise<void> {
    await log.run(['gcc', '-O2', TABLE_GENERATOR, '-o', 'generate'], folder);
    await log.shell(['./generate >character-tables.h'], folder);
  },
});

const CODE_POINT_RANGES = join(LIBC, 'borrowed/regex-code-points.patch');
const patchedRegex = stage({
  owner: 'libc',
  step: 'patch',
  inputs: [glibc.key, REGEX_PATCHES_KEY, contentOf(CODE_POINT_RANGES)],
  needs: [glibc],
  brief: true,
  async run(folder: string, log: Log): Promise<void> {
    await log.shell(['mkdir posix', 'cp "$GLIBC"/posix/reg*.[ch] posix'], folder, { GLIBC: treeOf(glibc) });
    await patchRegex(join(folder, 'posix'), log);
    await log.run(['patch', '-p1', '--fuzz=0', '-i', CODE_POINT_RANGES], folder);
  },
});

const GLIBC_INCLUDES = [
  patchedRegex.path,
  ...['.', 'malloc', 'posix', 'include'].map((folder: string): string => join(treeOf(glibc), folder)),
].map(includeLast);
const generated = [characterTables, patchedRegex];
const keyOf = ({ key }: Stage): string => key;

/** Files in `borrowed` compile upstream code that expects an ordinary system, so they see none of musl's inner headers. */
function ownObject(name: string, baseFlags: readonly string[]): Stage {
  const borrowed = name.startsWith('borrowed/');
  const flags = [
    ...baseFlags,
    '-D_GNU_SOURCE',
    ...(borrowed ? BORROWED_FLAGS : ['-Wall', '-Werror', '-Wno-int-to-pointer-cast']),
  ];
  const includes = borrowed
    ? [
        `-I${LIBC}/borrowed`,
        `-iquote${LIBC}/include`,
        `-isystem${SYSROOT}/include`,
        ...GLIBC_INCLUDES,
        `-I${treeOf(dlmalloc)}`,
      ]
    : [
        ...INTERNAL_INCLUDES,
        `-I${LIBC}/include`,
        `-I${characterTables.path}`,
        `-isystem${libcTree.path}`,
        `-idirafter${treeOf(glibc)}`,
      ];
  return stage({
    owner: 'libc',
    step: basename(name, '.c'),
    inputs: [contentOf(join(LIBC, name)), OWN_HEADERS, libcTree.key, flags, dlmalloc.key, generated.map(keyOf)],
    needs: [libcTree, dlmalloc, ...generated],
    brief: true,
    run: (folder: string, log: Log): Promise<void> =>
      log.run(['clang-19', ...flags, ...includes, '-c', join(LIBC, name), '-o', 'object.o'], folder),
  });
}

/** Every program links all of these, and the linker drops what is unused. */
const ALWAYS_LINKED = /^(start|syscall|threads)-/;

export interface Libc extends Stage {
  /** The first archive that defines a name supplies it, so ours replace musl's. */
  readonly linkInputs: readonly string[];
  /** BUSY_PARTS. */
  readonly bitcode: readonly Stage[];
  /** The `dlopen` that works, which only a program that asks for it links. */
  readonly dlopen: Stage;
}

/** Optimised together with a trained program. They are compiled as hosted, or it could not inline them. */
const BUSY_PARTS = [
  'borrowed/malloc.c',
  'borrowed/regex.c',
  'locale/classes.c',
  'locale/multibyte.c',
  'src/qsort.c',
  'string/scan.c',
];

function buildOf(defines: readonly string[], leftOut: RegExp): Libc {
  const flags = [...FLAGS, ...defines];
  const fromMusl = muslArchive(flags);
  const sources = filesIn(LIBC).filter(
    (name: string): boolean => /^(?!generate|dlopen).*\.c$/.test(name) && !leftOut.test(name),
  );
  const objects = sources.map((name: string): Stage => ownObject(name, flags));
  const archive = stage({
    owner: 'libc',
    step: 'archive',
    inputs: [fromMusl.key, maths.key, objects.map(keyOf), sources],
    needs: [fromMusl, maths, ...objects],
    brief: true,
    async run(folder: string, log: Log): Promise<void> {
      const members = objects.map((object: Stage, index: number): string => {
        const member = `${sources[index]?.replaceAll('/', '-')}.o`;
        copyFileSync(join(object.path, 'object.o'), join(folder, member));
        return member;
      });
      const always = members.filter((member: string): boolean => ALWAYS_LINKED.test(member));
      const onDemand = members.filter((member: string): boolean => !ALWAYS_LINKED.test(member));
      await log.run(['wasm-ld-19', '-r', '--fatal-warnings', '-o', 'start.o', ...always], folder);
      await log.run(['llvm-ar-19', 'rcD', 'own.a', ...onDemand], folder);
    },
  });
  return {
    ...archive,
    linkInputs: [
      join(archive.path, 'start.o'),
      join(archive.path, 'own.a'),
      join(maths.path, 'maths.a'),
      join(fromMusl.path, 'musl.a'),
      BUILTINS,
    ],
    dlopen: ownObject('dlopen/dlopen.c', flags),
    bitcode: BUSY_PARTS.map((name: string): Stage => ownObject(name, [...HOSTED_FLAGS, ...defines, ...BITCODE_FLAGS])),
  };
}

/** It has no locks, and `pthread_create` fails. */
export const libc: Libc = buildOf([], /^threads\//);
const threadedLibc = buildOf(['-D__HERMITSH_THREADS__'], /^syscall\/one-thread|^src\/(no-threads|fork)/);

export const libcOf = (recipe: Recipe): Libc => (recipe.threads ? threadedLibc : libc);

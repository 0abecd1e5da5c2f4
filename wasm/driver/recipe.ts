/** A Debian source package. `version` is upstream's, and wasm/sources.lock.json has the exact revision. */
export interface Source {
  readonly debian: string;
  readonly version: string;
  /** Defaults to bookworm. */
  readonly suite?: string;
  /** It is one of a recipe's `packages`. */
  readonly isBinary?: boolean;
}

/** Files of ours that a program is built with. */
export interface OwnFiles {
  /** All that they depend on, as JSON. */
  inputs(): unknown;
  write(tree: string): Promise<void>;
}

/** A recipe. Paths in the sandbox are absolute; all others are relative to the top of the source tree. */
export interface Recipe {
  /** The name of its folder in wasm/ports. */
  readonly name: string;
  readonly source: Source;
  /** Built only when named on the command line. */
  readonly optional?: boolean;
  /** Slow to build and seldom needed at first, so `npm start` leaves it to `npm run build`. */
  readonly deferred?: boolean;
  /** The name of a recipe that it adds to. A sandbox must have both, and this one's files take precedence. */
  readonly extends?: string;
  /** Debian packages that the build runs, beyond the toolchain. */
  readonly tools?: readonly string[];
  /** Debian's binary packages whose code it is built from, such as crates. They are locked, and unpacked in $PACKAGES/NAME. */
  readonly packages?: readonly string[];
  /** Libraries to compile and link against. $BUILT_name is the built tree of each. */
  readonly libraries?: readonly Recipe[];

  /** Shell commands that run before `configure`. */
  readonly prepare?: readonly string[];
  /** Arguments for ./configure. Without them it does not run. */
  readonly configure?: readonly string[];
  /** A recipe whose `configure` has already asked most of the same questions. */
  readonly answersFrom?: Recipe;

  /** Files beside the recipe, applied after `configure`. */
  readonly patches?: readonly string[];
  /** The folder of its own copy of glibc's regex, which takes the same patches as the libc's. */
  readonly ownRegex?: string;
  /** Put into the source tree before `build`. */
  readonly ownFiles?: readonly OwnFiles[];
  readonly cflags?: readonly string[];
  /** Shell commands that build. $CC makes wasm, $CC_FOR_BUILD makes native tools, and `make` is parallel. */
  readonly build: readonly string[];

  /** A built file that lists those `packages`, its own or its libraries', whose code it ships. They count as sources. */
  readonly shippedPackages?: string;

  /** Links the libc that has threads and locks. A library needs it too if it has thread-local variables. */
  readonly threads?: boolean;
  /** Lets its programs load side modules, which can use the libc and whatever of theirs has default visibility. */
  readonly dlopen?: boolean;
  readonly stackBytes?: number;
  /** How much of that holds suspended frames, where a third would run out first. */
  readonly framesShare?: number;
  /** For C that calls functions through pointers of another type, which traps in wasm. */
  readonly looseFunctionPointers?: boolean;
  /** Large, hot functions, such as an interpreter's loop, that src/instrument makes faster by copying them. */
  readonly twinned?: readonly string[];
  /**
   * Typical commands, on the files of samples.ts. The build counts what they do, and then optimises each program as a
   * whole for that. Only this recipe's programs are installed when they run.
   */
  readonly training?: readonly (readonly string[])[];
  /** Makes the code that the training finds idle small rather than fast. */
  readonly compact?: boolean;
  /** Functions of a trained program that must not grow. Node 20 compiles one badly once it is very large. */
  readonly keptSmall?: readonly string[];

  /** Nearly every sandbox runs it, so it is not shrunk, as the rest of the core package is. */
  readonly everyday?: boolean;

  /** Makes it a library: the folders that hold its headers and its archives. */
  readonly provides?: { readonly headers: readonly string[]; readonly archives: readonly string[] };
  /** Sandbox path to built executable. */
  readonly programs?: Readonly<Record<string, string>>;
  /** Sandbox path to the first argument that selects its command, in an executable that holds many. */
  readonly selectors?: Readonly<Record<string, string>>;
  /** Sandbox path to link target. */
  readonly links?: Readonly<Record<string, string>>;
  /** Sandbox path to built file. One that starts with `#!` is executable. */
  readonly files?: Readonly<Record<string, string>>;
  /** Sandbox path to built object, compiled with `-fPIC -fvisibility=default`, that `dlopen` is to load. */
  readonly sideModules?: Readonly<Record<string, string>>;
  /** Sandbox path to built folder of such objects. The build instruments these, which spares every host the time. */
  readonly sideModuleFolders?: Readonly<Record<string, string>>;
  /** Sandbox path to built folder. */
  readonly trees?: Readonly<Record<string, string>>;
}

/** The built executables, each once. */
export function programsOf(recipe: Recipe): string[] {
  return [...new Set(Object.values(recipe.programs ?? {}))];
}

/** Places commands in /usr/bin, all with the same value: a program to run or a link's target. */
export function inBin(names: string, value: string): Record<string, string> {
  return Object.fromEntries(
    names
      .trim()
      .split(/\s+/)
      .map((name: string): [string, string] => [`/usr/bin/${name}`, value]),
  );
}

/** Places each built program or script in /usr/bin under its own name. */
export function fromFolder(folder: string, names: string): Record<string, string> {
  return Object.assign({}, ...names.split(' ').map((name: string): object => inBin(name, `${folder}/${name}`)));
}

/** As in Debian, whose build prefers gnulib's copy to glibc's. Its ranges go by code point in every locale. */
export const INCLUDED_REGEX = '--with-included-regex';

/** Automake makes its generated headers only for the default target. */
export const MAKE_GENERATED = `echo 'generated: $(BUILT_SOURCES)' | make -f Makefile -f - generated`;

/** For `build`: shows it Linux's own headers, in the folder `kernel`. They must come after the libc's. */
export const LINK_KERNEL_HEADERS =
  'mkdir kernel; ln -s /usr/include/linux /usr/include/asm-generic /usr/include/$(gcc -print-multiarch)/asm kernel';

/** For a source that comes without `configure`. */
export const AUTORECONF = {
  tools: ['autoconf', 'automake', 'libtool'],
  prepare: ['AUTOPOINT=true autoreconf --force --install'],
} as const;

/** For `prepare`: removes the rest of a large source, which every later stage would copy. */
export function keepOnly(paths: string): string {
  return `tar cf ../$$.tar ${paths}; rm -rf ./*; tar xf ../$$.tar; rm ../$$.tar`;
}

/** Compiles some of a library without its Makefile. `sources` has the names of each folder's C files, less the `.c`. */
export function archiveOf(archive: string, sources: Readonly<Record<string, string>>): string {
  const objects = Object.entries(sources)
    .flatMap(([folder, names]: [string, string]): string[] =>
      names.split(/\s+/).map((name: string): string => `${folder}/${name}.o`),
    )
    .join(' ');
  return `make -f /dev/null CC=$CC ${objects}; $AR qcs ${archive} ${objects}`;
}

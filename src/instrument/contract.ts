/** What an instrumented module and the runtime agree on. */

export const WASI_MODULE = 'wasi_snapshot_preview1';
export const EXTENSION_MODULE = 'hermitsh';

/** A plain WASI program has no memory to spare for suspended frames, so it imports a stack for them. */
export const HOST_MODULE = 'hermitsh_host';

export interface HostImports {
  push(word: number): void;
  /** Puts the words pushed since the last commit on top, so that they pop in the order in which they came. */
  commit(): void;
  pop(): number;
  /** Stands in for `memory.grow`. */
  grow(pages: number): number;
  /** The last three serve libc-paths.ts. This one is shown each path before wasi-libc takes its leading slash off. */
  notePath(path: number): void;
  cwdSize(): number;
  /** Writes the working directory as a C string, and returns `buffer`. */
  putCwd(buffer: number, makesPathsAbsolute: number): number;
}

/** The custom section of a prepared plain program, which holds a Prepared as JSON. */
export const PREPARED_SECTION = 'hermitsh.prepared';
/** Raise it whenever a program that was prepared earlier would no longer run. */
export const PREPARED_FORMAT = 1;

export interface Prepared {
  readonly format: number;
  readonly memoryPages: number;
  readonly isGo: boolean;
  /** Tells it from other programs. Absent unless its globals are exported, without which it cannot be saved. */
  readonly build?: string;
}

/** Begins the names under which a plain program exports the globals that it may change. */
export const GLOBAL_PREFIX = 'hermitsh_global_';

/** A side module imports from this: the port's memory, its exports below, and `memoryBase`, `tableBase` and `number`. */
export const MAIN_MODULE = 'hermitsh_main';

/** What a port that loads side modules exports for them, besides the globals of shared-globals.ts. */
export const MainExport = {
  table: 'hermitsh_table',
  /** For each side module, by its number, the function that resumes the frame on top. */
  resumers: 'hermitsh_resumers',
  preempt: 'hermitsh_preempt',
  stackPointer: '__stack_pointer',
} as const;

/** The custom section that holds, as JSON, such a port's Symbols or a side module's SideLayout. */
export const SYMBOLS_SECTION = 'hermitsh.symbols';

/** Places in the table, and addresses. A side module's count from its two bases. */
export interface Symbols {
  readonly functions: readonly (readonly [string, number])[];
  readonly variables: readonly (readonly [string, number])[];
}

/** hermitsh-imports.h says what the libc does with these. */
export interface SideLayout extends Symbols {
  readonly memoryBytes: number;
  readonly alignment: number;
  readonly addressesAt: number;
  readonly tableSize: number;
  readonly start: number;
  readonly names: readonly string[];
}

/** Every import may suspend its caller, except these. */
export const NEVER_SUSPENDS: ReadonlySet<string> = new Set([`${EXTENSION_MODULE}.brk`]);

/** What `start` and `resume` return when the program's entry point has returned. */
export const FINISHED = -1;

export interface ProgramExports {
  readonly memory: { readonly buffer: ArrayBuffer; grow(pages: number): number };
  /** Runs from the beginning until it is suspended or the fuel is gone, and returns the fuel that is left. */
  hermitsh_start(fuel: number): number;
  /** Goes on as if the import that suspended it had returned `result`. */
  hermitsh_resume(result: number, fuel: number): number;
  /** Called inside an import: when that returns, every frame saves itself and returns. */
  hermitsh_suspend(): void;
  /** The same, but nothing is saved. */
  hermitsh_abandon(): void;
  /** Clears the globals through which frames pass. */
  hermitsh_scrub(): void;
  /** A port with threads has this. See hermitsh-imports.h. */
  __hermitsh_switch_thread?(registers: number): void;
}

/**
 * A port's memory, from low to high: registers, scratch space, suspended frames (growing down from `framesEnd`), the
 * C stack (down from `stackEnd`), constants, data, zeroed data and the heap. Each field is an exported global.
 */
export const LAYOUT_FIELDS = ['framesEnd', 'stackEnd', 'dataStart', 'dataEnd', 'heapStart', 'signalFlag'] as const;
export type Layout = Readonly<Record<(typeof LAYOUT_FIELDS)[number], number>>;

/** Addresses of the words that make a suspended port nothing but bytes. Null pointers stay clear of them. */
export const Register = {
  stackPointer: 1024,
  framePointer: 1028,
  /** Tells apart the activations of functions that call `setjmp`. */
  jumpSerial: 1032,
  /** The next three mark how much memory has ever been written, so that only that needs clearing. */
  lowestStack: 1036,
  lowestFrame: 1040,
  highestScratch: 1044,
} as const;
export const SCRATCH_START = 1056;

/** A leaf function may use this much below the stack pointer without moving it. */
export const RED_ZONE = 128;

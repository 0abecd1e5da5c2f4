import type { ByteString } from '../../base/bytes.ts';
import type { Errno } from '../../base/errno.ts';
import type { Inode } from '../../fs/inode.ts';
import type { Location } from '../../fs/locate.ts';
import type { Saved } from '../state/saved.ts';

import type { Supervisor } from './consent.ts';
import type { Process } from './process.ts';

/** What runs as a process. The kernel knows no more of programs than this. */
export interface Task {
  /** Runs until the process sleeps, ends or needs attention, or the fuel is gone. Returns the fuel that is left. */
  run(fuel: number): number;
  /** It will not run again. May be called from inside `run`. */
  dispose(): void;
  /** What it is doing, where the process does not show that. */
  readonly activity?: string;
  /** Its process sleeps here while another worker runs it. */
  readonly computesElsewhere?: boolean;
}

/** What a file that is being executed holds: the name of an installed program, or a wasm module of its own. */
export type Executable = { readonly program: ByteString } | { readonly file: Inode };

/** Makes a task once the process is ready for it, which must not fail. */
export interface Launch {
  /** The memory that the task starts with. */
  readonly bytes: number;
  createTask(process: Process): Task;
  /** Makes a task that goes on from where one was saved, if this is the program that it ran. */
  reviveTask?(process: Process, saved: Saved): Task | undefined;
}

export interface Loader {
  /** The program to run in place of whatever is at a location, if there is one. It may return BLOCKED too. */
  standInFor?(process: Process, location: Location): Executable | Errno | undefined;
  /** Without one, every program may start. */
  readonly supervisor?: Supervisor;
  /** May put the process to sleep and return BLOCKED. */
  prepare(process: Process, executable: Executable): Launch | Errno;
}

/** Work that the kernel does for the host. Wherever a call answers BLOCKED, it yields, and tries again when resumed. */
export type Routine<T = void> = Generator<void, T, void>;

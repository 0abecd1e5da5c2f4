import type { ByteString } from '../base/bytes.ts';
import type { User } from '../fs/credentials.ts';
import type { Carried, Determinism, Notices } from './slot.ts';

/** When processes were saved. */
export interface SavedClock {
  readonly carried: Carried;
  /** By the host's clock, in milliseconds since 1970. */
  readonly savedAt: number;
  readonly determinism: Pick<Determinism, 'seed' | 'epoch'> | undefined;
}

/**
 * Why saved processes go on. A `copy` loses all that reached outside, and its clock goes on from where it stood. For
 * those of a `store`, the time in between has passed. After a `move` to another slot, the host's calls go on too.
 */
export type Resuming = 'copy' | 'store' | 'move';

/** A job that has yet to end, as the host finds it in a copy. */
export interface ResumedJob {
  readonly id: number;
  readonly pid: number;
  readonly kind: 'program' | 'session' | 'shell';
  /** Both are a session's. It has no folder if it has yet to start. */
  readonly name: string;
  readonly cwd: ByteString | undefined;
}

/** What any release can make a session of again. */
export interface SessionRemains {
  readonly name: string;
  readonly user: User;
  readonly cwd: ByteString;
  /** Sets its variables, functions and aliases. Absent if its shell could not be asked for them. */
  readonly script: ByteString | undefined;
}

export interface Resumed {
  readonly jobs: readonly ResumedJob[];
  readonly lostProcesses: readonly (readonly ByteString[])[];
  readonly lostSessions: readonly SessionRemains[];
  readonly notices: Notices;
}

export interface ResumeRefusal {
  readonly refusal: string;
  readonly limit?: 'memoryBytes' | 'processes';
}

export interface ProcessRow {
  readonly pid: number;
  readonly ppid: number;
  readonly argv: readonly ByteString[];
  readonly cwd: ByteString;
  readonly state: 'running' | 'sleeping' | 'stopped' | 'zombie';
}

import type { Calls } from '../kernel/calls/index.ts';

/** The messages between an interactive bash in the shell worker and its sandbox's kernel. */

export type ToShell =
  | readonly [kind: 'start', key: string, memoryLimit: number]
  /** `bytes` are what a read gave. */
  | readonly [kind: 'result', value: unknown, bytes: Uint8Array | undefined, handlerDue: boolean]
  | readonly [kind: 'signal']
  | readonly [kind: 'end'];

/** A read sends its count in place of a buffer, a write only the bytes that it writes, and a fork the child's image. */
export type FromShell = readonly [name: keyof Calls, args: unknown[]];

/** The calls whose second to fourth arguments are a buffer, an offset and a count. */
export const READS: readonly string[] = ['read', 'readLine', 'pread', 'recv'];
export const WRITES: readonly string[] = ['write', 'pwrite', 'send'];
/** The calls that the shell does not wait for. */
export const UNANSWERED: readonly string[] = ['useMemory', 'crash'];

import type { Calls } from '../../kernel/calls/index.ts';

/** The messages between an interactive bash in the shell worker and its sandbox's kernel. */

export type ToShell =
  | readonly [kind: 'start', key: string, module: WebAssembly.Module, memoryLimit: number]
  /** `bytes` are what a read gave. */
  | readonly [kind: 'result', value: unknown, bytes: Uint8Array | undefined, handlerDue: boolean]
  | readonly [kind: 'signal']
  | readonly [kind: 'end'];

/** A read sends its count in place of a buffer, a write only the bytes that it writes, and a fork the child's image. */
export type FromShell = readonly [name: keyof Calls, args: unknown[]];

/** Firefox drops a module that is sent while the port's other end is changing threads. The shell then asks again. */
export const START_LOST = 'start lost';
export const MAX_STARTS = 10;

/** The calls whose second to fourth arguments are a buffer, an offset and a count. */
export const READS: readonly string[] = ['read', 'readLine', 'pread', 'recv'];
export const WRITES: readonly string[] = ['write', 'pwrite', 'send'];
/** The calls that the shell does not wait for. */
export const UNANSWERED: readonly string[] = ['useMemory', 'crash'];

import type { Calls } from '../kernel/calls/index.ts';

/** How a program that runs on another thread makes system calls: the interactive shell, or one of `commands`. */

/** A read sends no buffer, a write only the bytes that it writes, and a fork the child's image. */
export type RemoteCall = readonly [name: keyof Calls, args: unknown[]];

/** `bytes` are what a read gave. */
export type RemoteResult = readonly [value: unknown, bytes: Uint8Array | undefined];

/** The calls whose second to fourth arguments are a buffer, an offset and a count. */
export const READS: readonly string[] = ['read', 'readLine', 'pread', 'recv'];
export const WRITES: readonly string[] = ['write', 'pwrite', 'send'];

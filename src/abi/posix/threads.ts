import type { Errno } from '../../base/errno.ts';
import type { Guest } from '../guest.ts';
import type { Pointer } from '../guest-memory.ts';

export const posixThreads = {
  gettid: ({ calls, process }: Guest): number | Errno => calls.gettid(process),

  tkill: ({ calls, process }: Guest, tid: number, signal: number): Errno | 0 => calls.tkill(process, tid, signal),

  futex_wait: ({ calls, process, memory }: Guest, word: Pointer, expected: number, timeoutMs: number): Errno | 0 =>
    calls.futexWait(process, word, memory.i32(word) === expected, timeoutMs),

  futex_wake: ({ calls, process }: Guest, word: Pointer, count: number): number | Errno =>
    calls.futexWake(process, word, count),
};

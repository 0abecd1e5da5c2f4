import { LAST_SIGNAL, RLIMIT_NPROC } from '../../base/constants.ts';
import { BLOCKED, EAGAIN, EINVAL, type Errno, ESRCH, ETIMEDOUT } from '../../base/errno.ts';
import { exitProcess } from '../process/lifecycle.ts';
import type { Process } from '../process/process.ts';
import { Thread } from '../process/thread.ts';

const FUEL_PER_THREAD = 500;
const SI_TKILL = -6;

const ticketOf = ({ call }: Thread): number => call?.futex?.ticket ?? 0;

/** Wakes the `count` threads that have waited longest at `address`, and returns how many there were. */
function wakeAt({ threads }: Process, address: number, count: number): number {
  const waiters = threads.filter(({ call }) => call?.futex?.address === address && !call.futex.woken);
  const chosen = waiters.sort((a, b) => ticketOf(a) - ticketOf(b)).slice(0, Math.max(1, count));
  for (const thread of chosen) {
    if (thread.call?.futex) thread.call.futex.woken = true;
    thread.wake();
  }
  return chosen.length;
}

export const threadCalls = {
  /** Returns the new thread's id. The caller's task must know what to run for it. */
  createThread(process: Process): number | Errno {
    const { kernel } = process;
    if (kernel.threadCount >= process.limits[RLIMIT_NPROC].soft) return EAGAIN;
    const thread = new Thread(process, kernel.takePid());
    thread.masks.blocked = process.signals.mask;
    process.threads.push(thread);
    kernel.laterThreads.add(thread.tid);
    process.charge(FUEL_PER_THREAD);
    return thread.tid;
  },

  /** It wakes all who wait at `address`. The process ends with its last thread. */
  exitThread(process: Process, address: number): 0 {
    wakeAt(process, address, Infinity);
    const { thread, threads } = process;
    if (threads.length === 1) {
      exitProcess(process, 0);
      return 0;
    }
    const at = threads.indexOf(thread);
    threads.splice(at, 1);
    process.switchTo(threads[at % threads.length]);
    process.signals.forgetThread(thread.tid);
    thread.end();
    return 0;
  },

  gettid: (process: Process): number => process.thread.tid,

  /** Signals a thread of the caller's own process. */
  tkill(process: Process, tid: number, signal: number): Errno | 0 {
    if (tid <= 0 || signal < 0 || signal > LAST_SIGNAL) return EINVAL;
    if (!process.threads.some((thread) => thread.tid === tid)) return ESRCH;
    if (signal !== 0) process.signalThread(signal, tid, SI_TKILL);
    return 0;
  },

  /** Sleeps until `futexWake` picks the caller, if the word `holdsExpected` at first. A negative timeout never ends. */
  futexWait(process: Process, address: number, holdsExpected: boolean, timeoutMs: number): Errno | 0 {
    if (!process.call?.futex) {
      if (!holdsExpected) return EAGAIN;
      const ticket = process.threads.reduce((last, thread) => Math.max(last, ticketOf(thread)), 0) + 1;
      process.continuedCall().futex = { address, ticket, woken: false };
    } else if (process.call.futex.woken) return 0;
    const deadline = process.deadlineAfter(timeoutMs);
    return deadline < Infinity && process.kernel.clock.monotonic() >= deadline
      ? ETIMEDOUT
      : process.block(undefined, deadline);
  },

  /**
   * Returns how many it woke, once they have had a turn. Otherwise a thread that lets go of a lock only for moments, as
   * Python's do, would nearly always hold it again by the time that they ran.
   */
  futexWake(process: Process, address: number, count: number): number | Errno {
    if (process.call) return process.call.progress;
    const woken = wakeAt(process, address, count);
    if (woken === 0) return 0;
    process.continuedCall().progress = woken;
    process.kernel.runQueue.endTurn();
    return BLOCKED;
  },
};

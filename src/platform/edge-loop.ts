import type { EventLoop } from './types.ts';
import { loop as webLoop } from './web-thread.ts';

/**
 * In production the clock stands still while code runs, and only waiting moves it. So each turn is followed by a wait as
 * long as the turn is thought to have taken. A wait for time that has really passed is over at once.
 */
export function edgeLoop(wait: (callback: () => void, milliseconds: number) => unknown): EventLoop {
  let clockRuns = false;
  /** Sandboxes share the thread, so their work adds up. */
  let workedUntil = 0;
  return {
    soon(callback: () => void, _keepAlive: boolean, workedMs = 0): void {
      const now = Date.now();
      const owes = !clockRuns && workedMs > 0;
      if (owes) workedUntil = Math.max(workedUntil, now) + workedMs;
      const turn = (): void => {
        const before = Date.now();
        callback();
        clockRuns ||= Date.now() > before;
      };
      wait(turn, owes ? workedUntil - now : 0);
    },
    after: webLoop.after,
    preciseNow: (): number => Date.now(),
  };
}

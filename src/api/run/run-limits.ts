import * as is from '../../base/checks.ts';
import { abortedError, addDetail, SandboxError } from '../../base/errors.ts';
import type { Context } from '../context.ts';

export interface StopOptions {
  /** Counted from the start of the run, not from the call. It kills the whole process tree. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

export const stopRules: is.Rules<StopOptions> = { timeoutMs: is.duration, signal: is.abortSignal };

const MAX_TIMER_MS = 2 ** 31 - 1;

/** Calls `fail` if a run must be cut short from outside. Returns the function to call when it is over. */
export function runLimits(
  { link, runningCalls }: Context,
  { timeoutMs, signal }: StopOptions,
  fail: (error: SandboxError) => void,
): () => void {
  const abort = (): void => fail(abortedError(signal as AbortSignal));
  const timeOut = (): void => {
    const error = new SandboxError('TIMEOUT', `it ran for longer than timeoutMs (${timeoutMs} ms)`);
    // The slot answers this before it hears that it should stop the run.
    link.request('describeWaits', []).then(
      (waits) => addDetail(error, waits, 'first'),
      () => {},
    );
    fail(error);
  };
  const cancelTimer =
    timeoutMs !== undefined && timeoutMs <= MAX_TIMER_MS
      ? link.pool.platform.loop.after(timeoutMs, timeOut, false)
      : undefined;
  signal?.addEventListener('abort', abort);
  runningCalls.add(fail);
  return () => {
    runningCalls.delete(fail);
    cancelTimer?.();
    signal?.removeEventListener('abort', abort);
  };
}

// What runs between two callbacks of the event loop: ticks, promise jobs, and the reports of what went uncaught.

import { nodeError, requireFunction } from './errors.ts';
import { writeAll } from './io.ts';

let ticks: (() => void)[] = [];
/** What a WeakRef was made for or has given must last until the task ends. */
export const keptAlive = new Set<unknown>();
const rejections = new Map<Promise<unknown>, unknown>();

native.onRejection = (promise: Promise<unknown>, reason: unknown, handled: boolean): void => {
  if (handled) rejections.delete(promise);
  else rejections.set(promise, reason);
};

function die(error: unknown, status: number): never {
  const { inspect }: typeof import('node:util') = require('node:util');
  writeAll(2, `${typeof error === 'string' ? error : inspect(error)}\n`);
  return process.exit(status);
}

export function uncaught(error: unknown, origin: string = 'uncaughtException'): void {
  const emitter: NodeJS.EventEmitter = process;
  try {
    emitter.emit('uncaughtExceptionMonitor', error, origin);
    if (emitter.emit('uncaughtException', error, origin)) return;
  } catch (second) {
    die(second, 7);
  }
  die(error, 1);
}

function guarded(action: () => unknown): void {
  try {
    action();
  } catch (error) {
    uncaught(error);
  }
}

function reportRejection(reason: unknown, promise: Promise<unknown>): void {
  if (process.emit('unhandledRejection', reason, promise)) return;
  const { inspect }: typeof import('node:util') = require('node:util');
  const wrapped = (): Error =>
    nodeError('ERR_UNHANDLED_REJECTION', `A promise was rejected with ${inspect(reason)}, and nothing handled it`);
  uncaught(reason instanceof Error ? reason : wrapped(), 'unhandledRejection');
}

export function nextTick(callback: Callback, ...args: unknown[]): void {
  requireFunction(callback);
  ticks.push(args.length > 0 ? (): unknown => callback(...args) : callback);
}

export function queueMicrotask(callback: () => void): void {
  requireFunction(callback);
  native.enqueueJob((): void => guarded(callback));
}

/** Runs a callback of the event loop, and all that it leaves to do. */
export function runTask(action: () => unknown): void {
  guarded(action);
  do {
    while (ticks.length > 0) {
      const batch = ticks;
      ticks = [];
      for (const tick of batch) guarded(tick);
    }
    guarded(native.runJobs);
    if (ticks.length > 0) continue;
    for (const [promise, reason] of rejections) {
      rejections.delete(promise);
      ticks.push((): void => reportRejection(reason, promise));
    }
  } while (ticks.length > 0);
  keptAlive.clear();
}

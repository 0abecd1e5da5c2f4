import { runTask } from './tasks.ts';
import { runImmediates, runTimers, timersHold, timeToWait } from './timers.ts';

const watching = new Set<Watcher>();
let completions: (() => void)[] = [];

/** The exit status to give if the loop runs dry, when that would be a failure. */
export const exitIfIdle: { status?: number } = {};

/** Calls back whenever a descriptor is ready, for as long as it is started. */
export class Watcher {
  /** Whether it keeps the process alive. */
  referenced = true;

  constructor(
    readonly fd: number,
    readonly events: number,
    readonly onReady: () => void,
  ) {}

  start(): this {
    watching.add(this);
    return this;
  }

  stop(): void {
    watching.delete(this);
  }
}

/** Delivers the outcome of work that Node would have done on another thread. */
export function complete(deliver: () => void): void {
  completions.push(deliver);
}

/** Does the work now, and calls back with its outcome later. Bad arguments throw at once, as in Node. */
export function callBackLater(callback: Callback, work: () => unknown): void {
  let outcome: unknown[];
  try {
    const result = work();
    outcome = result === undefined ? [null] : [null, result];
  } catch (error) {
    if (error instanceof TypeError || error instanceof RangeError) throw error;
    outcome = [error];
  }
  complete((): unknown => callback(...outcome));
}

function isAlive(): boolean {
  if (timersHold() || completions.length > 0) return true;
  for (const watcher of watching) if (watcher.referenced) return true;
  return false;
}

function poll(): void {
  const timeout = completions.length > 0 || !isAlive() ? 0 : timeToWait();
  const watchers = [...watching];
  const entries = new Int32Array(watchers.flatMap(({ fd, events }: Watcher): number[] => [fd, events]));
  if (watchers.length > 0 || timeout !== 0) native.sys.poll(entries, watchers.length, timeout);
  const batch = completions;
  completions = [];
  for (const deliver of batch) runTask(deliver);
  watchers.forEach((watcher: Watcher, at: number): void => {
    if (entries[2 * at + 1] >>> 16 && watching.has(watcher)) runTask(watcher.onReady);
  });
}

/** Returns when nothing is left to wait for. */
export function runLoop(): void {
  do {
    while (isAlive()) {
      runTimers();
      poll();
      runImmediates();
    }
    runTask((): unknown => process.emit('beforeExit', Number(process.exitCode ?? 0)));
  } while (isAlive());
}

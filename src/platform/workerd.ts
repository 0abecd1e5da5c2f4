import importable from 'hermitsh:catalogue';
import packages from 'hermitsh:programs';
import { fetchBytes } from './fetch-bytes.ts';
import { type EventLoop, MIB, type Platform } from './types.ts';
import { loop as webLoop } from './web-thread.ts';

declare const scheduler: { wait(milliseconds: number): Promise<void> };

const loop: EventLoop = {
  /** In production only waiting moves the clock. A wait for time that has really passed is over at once. */
  soon(callback: () => void, _keepAlive: boolean, unseenMs = 0): void {
    void scheduler.wait(unseenMs).then(callback);
  },
  after: webLoop.after,
  preciseNow: (): number => Date.now(),
};

/** An isolate has 128 MB for all its requests, their JavaScript and their wasm memories. */
export const platform: Platform = {
  loop,
  cores: 1,
  packages,
  importable,
  defaultLimits: {
    memoryBytes: 32 * MIB,
    fsBytes: 16 * MIB,
    files: 20_000,
    processes: 64,
    outputBytes: 8 * MIB,
    fuel: Infinity,
  },
  poolBudget: () => ({ instances: 8, retainedBytes: 8 * MIB }),
  read: fetchBytes,
};

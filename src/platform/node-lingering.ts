import { availableParallelism } from 'node:os';
import { performance } from 'node:perf_hooks';
import { setImmediate } from 'node:timers';
import type { MessagePort, TransferListItem, Worker } from 'node:worker_threads';
import type { Post } from './types.ts';

/** Taken now, as a test that later stops the clock would keep the loop turning for ever. */
const now = performance.now.bind(performance);
const hasSpareCore = availableParallelism() > 1;
const QUICK_MS = 0.6;
/** One slow message ends the lingering, as it may mean that others need the cores. So many quick ones begin it. */
const STREAK = 8;

/**
 * Waking a thread takes several times as long as a short call. So while messages follow one another quickly, a thread
 * that expects the next keeps its event loop turning for a moment instead of sleeping. The loop's other work goes on.
 */
class Lingering {
  #patientUntil = 0;
  #quickInARow = 0;
  #expecting = false;
  #turning = false;

  expect(): void {
    this.#expecting = hasSpareCore && this.#quickInARow >= STREAK;
    if (!this.#turning) this.#turn();
  }

  heard(): void {
    const time = now();
    this.#quickInARow = time < this.#patientUntil ? this.#quickInARow + 1 : 0;
    this.#patientUntil = time + QUICK_MS;
    this.#expecting = false;
  }

  readonly #turn = (): void => {
    this.#turning = this.#expecting && now() < this.#patientUntil;
    if (this.#turning) setImmediate(this.#turn);
  };
}

/** Listens to either end of a worker's line, and returns the way to send. */
export function connectLingering(end: Worker | MessagePort, receive: (message: unknown) => void): Post {
  const lingering = new Lingering();
  end.on('message', (message: unknown) => {
    lingering.heard();
    receive(message);
  });
  return (message, transfer) => {
    end.postMessage(message, transfer as TransferListItem[] | undefined);
    lingering.expect();
  };
}

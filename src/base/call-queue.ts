import { abortedError } from './errors.ts';

interface Waiter {
  start(): void;
  fail(error: unknown): void;
}

/** Lets so many calls run at once, and starts the others in the order in which they were made. */
export class CallQueue {
  running = 0;
  #pauses = 0;
  readonly #waiting = new Set<Waiter>();

  constructor(readonly concurrency: number) {}

  get waiting(): number {
    return this.#waiting.size;
  }

  /** `call` must return a promise and not throw. An abort while it waits means that it never starts. */
  run<T>(signal: AbortSignal | undefined, call: () => Promise<T>): Promise<T> {
    if (signal?.aborted) return Promise.reject(abortedError(signal));
    if (this.#hasRoom) return this.#start(call);
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.#waiting.delete(waiter);
        signal?.removeEventListener('abort', abort);
      };
      const abort = (): void => waiter.fail(abortedError(signal as AbortSignal));
      const waiter: Waiter = {
        start: () => {
          leave();
          resolve(this.#start(call));
        },
        fail: (error) => {
          leave();
          reject(error);
        },
      };
      this.#waiting.add(waiter);
      signal?.addEventListener('abort', abort);
    });
  }

  failWaiting(error: () => unknown): void {
    for (const waiter of this.#waiting) waiter.fail(error());
  }

  /** Starts no call until the result is called. With an error, that fails the calls which were waiting before the pause. */
  pause(): (error?: () => unknown) => void {
    const earlier = [...this.#waiting];
    this.#pauses++;
    return (error) => {
      for (const waiter of earlier) if (error && this.#waiting.has(waiter)) waiter.fail(error());
      this.#pauses--;
      this.#startWaiting();
    };
  }

  get #hasRoom(): boolean {
    return this.running < this.concurrency && this.#pauses === 0;
  }

  #startWaiting(): void {
    while (this.#hasRoom && this.#waiting.size > 0) this.#waiting.values().next().value?.start();
  }

  #start<T>(call: () => Promise<T>): Promise<T> {
    this.running++;
    const result = call();
    result.then(this.#finished, this.#finished);
    return result;
  }

  readonly #finished = (): void => {
    this.running--;
    this.#startWaiting();
  };
}

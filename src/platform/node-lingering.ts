import { availableParallelism } from 'node:os';
import { performance } from 'node:perf_hooks';
import { setImmediate } from 'node:timers';

/** Taken now, as a test that later stops the clock would keep the loop turning for ever. */
const now = performance.now.bind(performance);
const hasSpareCore = availableParallelism() > 1;

/**
 * Waking a thread takes several times as long as a short call. So while answers have been coming quickly, a thread that
 * expects one keeps its event loop turning for a moment instead of sleeping. The loop's other work goes on as usual.
 */
export class Lingering {
  #expectedSince: number | undefined;
  #wasQuick = false;
  #turning = false;

  constructor(readonly patienceMs: number) {}

  expect(): void {
    this.#expectedSince = now();
    if (hasSpareCore && this.#wasQuick && !this.#turning) this.#turn();
  }

  heard(): void {
    if (this.#expectedSince !== undefined) this.#wasQuick = this.#isPatient;
    this.#expectedSince = undefined;
  }

  get #isPatient(): boolean {
    return this.#expectedSince !== undefined && now() - this.#expectedSince < this.patienceMs;
  }

  readonly #turn = (): void => {
    this.#turning = this.#isPatient;
    if (this.#turning) setImmediate(this.#turn);
  };
}

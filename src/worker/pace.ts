import type { EventLoop } from '../platform/types.ts';

const MAX_STEPS_BETWEEN_YIELDS = 2000;
/** Less than these take on any machine. */
const LEAST_MS_PER_STEP = 0.001;
const LEAST_MS_PER_FUEL = 1e-6;

/**
 * Counts a sandbox's work since it last let the event loop run. Time alone cannot: an edge runtime freezes the clock,
 * and on the caller's thread one short turn may follow another through microtasks for ever.
 */
export class Pace {
  #steps = 0;
  #fuelUsed = 0;
  #yieldedAt: number;

  constructor(readonly loop: EventLoop) {
    this.#yieldedAt = loop.preciseNow();
  }

  mayStep(): boolean {
    return ++this.#steps <= MAX_STEPS_BETWEEN_YIELDS;
  }

  /** Starts the count again. Returns how many milliseconds of the work, at least, the clock did not show. */
  yielded(fuelUsed: number): number {
    const now = this.loop.preciseNow();
    const worked = this.#steps * LEAST_MS_PER_STEP + (fuelUsed - this.#fuelUsed) * LEAST_MS_PER_FUEL;
    const unseen = Math.max(0, Math.floor(worked - (now - this.#yieldedAt)));
    this.#steps = 0;
    this.#fuelUsed = fuelUsed;
    this.#yieldedAt = now + unseen;
    return unseen;
  }
}

/** How much fuel a sandbox has burnt, and how much of that its system calls were charged. */
export interface Work {
  readonly fuelUsed: number;
  readonly fuelCharged: number;
  /** Simple loops over a buffer, as in sha256sum, burn no fuel. */
  readonly bytesRead: number;
}

const MAX_MS_BETWEEN_YIELDS = 20;
/** Fitted with bench/frozen-clock.ts, so that the slowest programs take less than twice the estimate. */
const MS_PER_STEP = 0.0012;
const MS_PER_FUEL = 7e-6;
const MS_PER_CHARGED_FUEL = 1e-6;
const MS_PER_BYTE = 1.5e-6;

/**
 * Estimates a sandbox's work since it last let the event loop run. Time alone cannot: an edge runtime freezes the clock,
 * and on the caller's thread one short turn may follow another through microtasks for ever.
 */
export class Pace {
  #steps = 0;
  #reportedMs = 0;

  constructor(readonly work: Work) {}

  mayStep(): boolean {
    this.#steps++;
    return this.#unreportedMs < MAX_MS_BETWEEN_YIELDS;
  }

  /** Starts the count again. Returns about how many whole milliseconds the work has taken. */
  yielded(): number {
    const milliseconds = Math.max(0, Math.floor(this.#unreportedMs));
    this.#reportedMs += milliseconds;
    return milliseconds;
  }

  get #unreportedMs(): number {
    const { fuelUsed, fuelCharged, bytesRead } = this.work;
    const fuelMs = (fuelUsed - fuelCharged) * MS_PER_FUEL + fuelCharged * MS_PER_CHARGED_FUEL;
    return this.#steps * MS_PER_STEP + fuelMs + bytesRead * MS_PER_BYTE - this.#reportedMs;
  }
}

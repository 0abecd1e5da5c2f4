/** Times are in milliseconds. */
export interface Clock {
  /** Since the sandbox started. Timers and processor time follow this. */
  monotonic(): number;
  /** Since 1970. */
  realtime(): number;
  /** Told how much work has been done. */
  burn(fuel: number): void;
  /** Called when every process waits for `deadline`. Returns whether the clock has jumped there. */
  skipTo(deadline: number): boolean;
}

/** About what a unit of fuel takes on a real machine. */
const MS_PER_FUEL = 5e-6;
const MS_PER_READING = 0.001;

const HEAD_STARTS = 997;

/** Under a millisecond. `$RANDOM` and `mktemp` draw on the clock, so the seed has to move that too. */
export const headStart = (seed: number): number => (((seed % HEAD_STARTS) + HEAD_STARTS) % HEAD_STARTS) / 1000;

/** Time that only work and waiting move, so that a run can be repeated exactly. */
export class VirtualClock implements Clock {
  constructor(
    readonly epoch: number,
    public elapsed = 0,
  ) {}

  monotonic(): number {
    return this.elapsed;
  }

  /** Each reading is later than the last, so that file times keep the order of events. */
  realtime(): number {
    this.elapsed += MS_PER_READING;
    return this.epoch + this.elapsed;
  }

  burn(fuel: number): void {
    this.elapsed += fuel * MS_PER_FUEL;
  }

  skipTo(deadline: number): boolean {
    this.elapsed = Math.max(this.elapsed, deadline);
    return true;
  }
}

/** The host's time. `preciseNow` counts from 1970 too; it may be coarse or frozen, as in browsers and edge runtimes. */
export class HostClock implements Clock {
  #lastReading = 0;

  constructor(
    readonly preciseNow: () => number,
    public startedAt: number,
  ) {}

  monotonic(): number {
    return Math.max(0, this.preciseNow() - this.startedAt);
  }

  realtime(): number {
    // The precise clock drifts from the date, so it only supplies the fraction of a millisecond.
    const date = Date.now();
    const reading = Math.min(Math.max(this.preciseNow(), date), date + 1);
    const wasSetBack = reading < this.#lastReading - 1000;
    this.#lastReading = wasSetBack ? reading : Math.max(reading, this.#lastReading + MS_PER_READING);
    return this.#lastReading;
  }

  burn(): void {}

  skipTo(): boolean {
    return false;
  }
}

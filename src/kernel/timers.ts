export interface Timer {
  readonly deadline: number;
  readonly fire: () => void;
}

/** A process has at most two timers, so a sorted array does. */
export class Timers {
  /** The latest first. */
  readonly #pending: Timer[] = [];

  get nextDeadline(): number {
    return this.#pending.length > 0 ? this.#pending[this.#pending.length - 1].deadline : Infinity;
  }

  add(deadline: number, fire: () => void): Timer {
    const timer = { deadline, fire };
    this.#pending.splice(this.#pending.findLastIndex((other) => other.deadline > deadline) + 1, 0, timer);
    return timer;
  }

  cancel(timer: Timer | undefined): void {
    const at = timer ? this.#pending.lastIndexOf(timer) : -1;
    if (at >= 0) this.#pending.splice(at, 1);
  }

  fireUpTo(now: number): void {
    while (this.nextDeadline <= now) this.#pending.pop()?.fire();
  }
}

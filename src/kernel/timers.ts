export interface Timer {
  readonly deadline: number;
  /** Of those with one deadline, the lowest fires first. */
  readonly order: number;
  readonly fire: () => void;
}

/** A process has at most two timers, so a sorted array does. */
export class Timers {
  /** The latest first. */
  readonly #pending: Timer[] = [];
  #nextOrder = 0;

  get nextDeadline(): number {
    return this.#pending.length > 0 ? this.#pending[this.#pending.length - 1].deadline : Infinity;
  }

  /** `order` is given for a timer that was saved. */
  add(deadline: number, fire: () => void, order = this.#nextOrder): Timer {
    const timer = { deadline, order, fire };
    const isLater = (other: Timer): boolean =>
      other.deadline > deadline || (other.deadline === deadline && other.order > order);
    this.#nextOrder = Math.max(this.#nextOrder, order + 1);
    this.#pending.splice(this.#pending.findLastIndex(isLater) + 1, 0, timer);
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

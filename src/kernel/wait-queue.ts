export interface Sleeper {
  /** Called once. A sleeper checks its condition again, since waking promises nothing. */
  wake(events?: number): void;
}

const NOBODY: Sleeper[] = [];

/** Those who wait for something to change. */
export class WaitQueue {
  #sleepers = NOBODY;

  add(sleeper: Sleeper): void {
    if (this.#sleepers === NOBODY) this.#sleepers = [sleeper];
    else if (!this.#sleepers.includes(sleeper)) this.#sleepers.push(sleeper);
  }

  remove(sleeper: Sleeper): void {
    const at = this.#sleepers.indexOf(sleeper);
    if (at >= 0) this.#sleepers.splice(at, 1);
  }

  /** `events` says which of poll's may have come about, where that is known. */
  wakeAll(events?: number): void {
    const sleepers = this.#sleepers;
    if (sleepers === NOBODY) return;
    this.#sleepers = NOBODY;
    for (const sleeper of sleepers) sleeper.wake(events);
  }
}

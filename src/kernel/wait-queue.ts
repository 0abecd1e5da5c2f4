import type { Saved } from './state/saved.ts';

export interface Sleeper {
  /** Called once. A sleeper checks its condition again, since waking promises nothing. */
  wake(events?: number): void;
  /** Puts it back in a queue of a copy. One that lacks this is not saved. */
  sleep?(queue: WaitQueue): unknown;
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

  save(): Sleeper[] | undefined {
    const saved = this.#sleepers.filter(({ sleep }) => sleep);
    return saved.length > 0 ? saved : undefined;
  }

  revive(saved: Saved, key: string): void {
    for (const sleeper of saved.objects<Partial<Sleeper>>(key, Object))
      saved.later('asleep', () => sleeper.sleep?.(this));
  }
}

import type { Volume } from '../fs/volume.ts';
import type { EventLoop } from '../platform/types.ts';

/** A shell at its prompt rests after each system call, and should not send a journal for each. */
const RESTING_MS = 100;
const BUSY_MS = 500;

/** Says when a journal should go although no result needs it, so that little is lost with a worker or a page. */
export class JournalPace {
  #sentAt = -Infinity;
  #changedAt: number | undefined;
  #timer: { readonly at: number; readonly cancel: () => void } | undefined;

  /** `look` must ask `isDue` again. */
  constructor(
    readonly loop: EventLoop,
    readonly volume: Volume,
    readonly look: () => void,
  ) {}

  /** With a live store, the processes may have changed though the files have not. See `LiveState.patchAt`. */
  isDue(atRest: boolean, patchAt?: number): boolean {
    if (!this.volume.hasChanges && patchAt === undefined) return false;
    const now = this.loop.preciseNow();
    this.#changedAt ??= now;
    const at = Math.max(patchAt ?? 0, atRest ? this.#sentAt + RESTING_MS : this.#changedAt + BUSY_MS);
    if (now >= at || this.volume.hasManyChanges) return true;
    if (at < (this.#timer?.at ?? Infinity)) {
      const fire = (): void => {
        this.#timer = undefined;
        this.look();
      };
      this.close();
      this.#timer = { at, cancel: this.loop.after(Math.ceil(at - now), fire, false) };
    }
    return false;
  }

  /** `wasDue` unless a result took it along. */
  sent(wasDue: boolean): void {
    if (wasDue) this.#sentAt = this.loop.preciseNow();
    this.#changedAt = undefined;
    this.close();
  }

  close(): void {
    this.#timer?.cancel();
    this.#timer = undefined;
  }
}

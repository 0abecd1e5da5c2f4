import type { Timer } from '../kernel/timers.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';

/** A host that is still there, as after a move, must come first, since it says why the run was stopped. */
const GRACE_MS = 1000;

/** Stops a run whose caller has gone with a crash. Otherwise a live store would bring a runaway back for ever. */
export class StoredTimeout {
  deadline: number | undefined;
  #timer: Timer | undefined;

  constructor(readonly sandbox: HostedSandbox) {}

  /** A deterministic sandbox's clock is not the caller's, and it runs only while it is called. */
  get #applies(): boolean {
    const { live, deterministic } = this.sandbox.settings;
    return live === true && !deterministic;
  }

  begin(timeoutMs = Infinity): void {
    if (this.#applies && timeoutMs < Infinity) this.deadline = this.sandbox.kernel.clock.monotonic() + timeoutMs;
  }

  resume(deadline: number | undefined, stop: () => void): void {
    if (!this.#applies || deadline === undefined) return;
    this.deadline = deadline;
    this.#timer = this.sandbox.kernel.timers.add(deadline + GRACE_MS, stop);
  }

  end(): void {
    this.sandbox.kernel.timers.cancel(this.#timer);
    this.deadline = this.#timer = undefined;
  }
}

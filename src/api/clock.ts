import * as is from '../base/checks.ts';
import type { SandboxLink } from '../host/sandbox-link.ts';
import type { Determinism } from '../protocol/slot.ts';

/** The virtual clock of a deterministic sandbox. */
export class Clock {
  readonly #owner: { readonly link: SandboxLink };

  constructor(owner: { readonly link: SandboxLink }) {
    this.#owner = owner;
  }

  /** Milliseconds since 1970, as `Date.now()` gives them. */
  now(): number {
    return Math.floor(this.#determinism().epoch + this.#owner.link.residence.elapsed);
  }

  /** Runs the sandbox for that long on its clock, and then until every process waits. */
  async advance(milliseconds: number): Promise<void> {
    this.#determinism();
    is.check('the time to advance', milliseconds, is.milliseconds);
    is.check('the time to advance', milliseconds, ['finite', Number.isFinite]);
    const { link } = this.#owner;
    // A job that was put in the background a moment ago has yet to begin its sleep.
    await Promise.all([link.request('settle', [true]), link.request('advanceClock', [milliseconds])]);
    await link.request('settle', [false]);
  }

  /** For a function of `commands` or `network.fetch`: takes that long on the clock, while the sandbox runs on. */
  async sleep(milliseconds: number): Promise<void> {
    this.#determinism();
    is.check('the time to sleep', milliseconds, is.milliseconds);
    await this.#owner.link.request('sleep', [milliseconds]);
  }

  #determinism(): Determinism {
    return this.#owner.link.settings.deterministic ?? is.refuse('clock needs the option deterministic');
  }
}

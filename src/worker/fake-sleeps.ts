import type { Timer } from '../kernel/timers.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';

interface Sleep {
  readonly milliseconds: number;
  readonly done: () => void;
  timer?: Timer;
  fake?: object;
}

/**
 * The calls of `clock.sleep` by fakes: commands, and a faked fetch's requests. The sandbox stands still while a fake is at
 * work, and goes on while it sleeps. Nothing says which fake made a call. So the sandbox waits until each has either acted or
 * slept, and only then deals the sleeps out to those that are silent. That also keeps the host's timing from showing.
 */
export class FakeSleeps {
  readonly #sleeps = new Set<Sleep>();
  /** A fake that sleeps between two chunks may have sent the sleep ahead of the chunk. So the host is asked first. */
  #silence: { isSure: boolean } | undefined;

  constructor(readonly sandbox: HostedSandbox) {}

  add(milliseconds: number): Promise<void> {
    return new Promise((done) => this.#sleeps.add({ milliseconds, done }));
  }

  has(fake: object): boolean {
    for (const sleep of this.#sleeps) if (sleep.fake === fake) return true;
    return false;
  }

  /** It was not the one that slept, or it has not waited for that. */
  acted(fake: object): void {
    this.#silence = undefined;
    for (const sleep of this.#sleeps) if (sleep.fake === fake) sleep.fake = undefined;
  }

  /** It has ended, so what it left unclaimed must not pass for a later fake's. */
  ended(fake: object): void {
    if (this.#sleeps.size > 0 && !this.sandbox.repeatable?.hasFakes) this.#start(() => fake);
  }

  /** Returns whether all the fakes that were silent are asleep now. */
  dealTo(silent: readonly object[]): boolean {
    if (silent.length === 0 || silent.length > [...this.#sleeps].filter(({ fake }) => !fake).length) return false;
    if (!this.#silence) {
      const silence = { isSure: false };
      this.#silence = silence;
      this.sandbox.ask('catchUp', [], () => Object.assign(silence, { isSure: true }));
    }
    if (!this.#silence.isSure) return false;
    this.#silence = undefined;
    this.#start((index) => silent[index]);
    return true;
  }

  #start(fakeAt: (index: number) => object | undefined): void {
    const { timers, clock } = this.sandbox.kernel;
    for (const [index, sleep] of [...this.#sleeps].filter(({ fake }) => !fake).entries()) {
      sleep.fake = fakeAt(index);
      if (sleep.milliseconds === Infinity) continue;
      sleep.timer ??= timers.add(clock.monotonic() + sleep.milliseconds, () => {
        this.#sleeps.delete(sleep);
        sleep.done();
      });
    }
  }
}

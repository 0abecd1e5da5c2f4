import type { EventLoop } from '../platform/types.ts';

const MAX_TIMER_MS = 2 ** 31 - 1;

/** A sandbox's one timer on the event loop. It is left alone while it would come out the same. */
export class WakeTimer {
  #armed: { readonly deadline: number; readonly keepAlive: boolean; readonly cancel: () => void } | undefined;

  constructor(
    readonly loop: EventLoop,
    readonly wake: () => void,
  ) {}

  /** A deadline of `Infinity` needs none. */
  set(deadline: number, now: number, keepAlive: boolean): void {
    const armed = this.#armed;
    if (armed ? deadline === armed.deadline && keepAlive === armed.keepAlive : deadline === Infinity) return;
    this.cancel();
    if (deadline === Infinity) return;
    const fire = (): void => {
      this.#armed = undefined;
      this.wake();
    };
    const delay = Math.min(Math.ceil(Math.max(0, deadline - now)), MAX_TIMER_MS);
    this.#armed = { deadline, keepAlive, cancel: this.loop.after(delay, fire, keepAlive) };
  }

  cancel(): void {
    this.#armed?.cancel();
    this.#armed = undefined;
  }
}

import type { Kernel } from '../kernel/kernel.ts';
import { isCommand } from './command-task.ts';

/** A sandbox sees to a timer that is due sooner than this by itself. */
const MIN_REST_MS = 1000;

/** Lets the host take over a sandbox's timer while every process waits. */
export class Rest {
  readonly #waiting: ((wakeAt: number | undefined) => void)[] = [];
  /** The deadline that the host has been told of. */
  #until: number | undefined;

  /** Resolves to the date at which a process is next due. */
  wait(): Promise<number | undefined> {
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  /** The host has made another call, so the sandbox keeps its own timer again. */
  end(): void {
    this.#until = undefined;
  }

  /** For the end of a turn that leaves nothing to run and nothing asked of the host. Returns whether it needs no timer. */
  begin({ timers, clock, deterministic, mounts, processes }: Kernel): boolean {
    const deadline = deterministic ? Infinity : timers.nextDeadline;
    if (this.#waiting.length > 0 && !mounts?.channel.isBusy && ![...processes.values()].some(isCommand)) {
      const delay = deadline < Infinity ? deadline - clock.monotonic() : Infinity;
      if (delay < MIN_REST_MS) return false;
      const wakeAt = delay < Infinity ? Math.ceil(clock.realtime() + delay) : undefined;
      for (const resolve of this.#waiting.splice(0)) resolve(wakeAt);
      this.#until = deadline;
    }
    return deadline === this.#until;
  }
}

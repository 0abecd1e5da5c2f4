import type { HostEvent } from '../protocol/slot.ts';
import type { SlotHandle } from './slot-handle.ts';

/** A worker that answers nothing for this long, twice over, after being told to stop something, is ended. */
const WATCHDOG_MS = 2500;

/** Ends a worker unless it replies soon. That is the last way to stop a program. */
export class Watchdogs {
  /** By the number of the request whose reply calls each off. */
  readonly #cancels = new Map<number, () => void>();

  set(request: number, slot: SlotHandle): void {
    const { after } = slot.platform.loop;
    // The second wait lets an answer in that was held up because the host itself was busy.
    const waitAgain = (): void => {
      this.#cancels.set(
        request,
        after(WATCHDOG_MS, () => slot.end('it stopped answering'), false),
      );
    };
    this.#cancels.set(request, after(WATCHDOG_MS, waitAgain, false));
  }

  callOff(request: number): void {
    this.#cancels.get(request)?.();
    this.#cancels.delete(request);
  }

  /** For events as they arrive. The worker is alive, however long a store then keeps its answer waiting. */
  hear(events: readonly HostEvent[]): void {
    if (this.#cancels.size > 0) for (const [kind, id] of events) if (kind === 'reply') this.callOff(id);
  }
}

import { nextTask } from '../base/slices.ts';
import type { JournalParts } from '../fs/journal-parts.ts';
import type { Opening, Order } from '../protocol/slot.ts';
import { journalMessage } from './journal-message.ts';
import type { SlotHandle, Tenant } from './slot-handle.ts';

let lastPlacement = 0;

export const nextPlacement = (): number => ++lastPlacement;

/** A sandbox's time in one slot, from its opening until it moves, is restored or loses its worker. */
export class Stay {
  /** The calls that wait until the slot has all the files. */
  #backlog: Parameters<SlotHandle['post']>[] | undefined;
  #isOver = false;
  #waiting = false;
  #active = false;

  constructor(
    readonly slot: SlotHandle,
    tenant: Tenant,
    /** Messages carry it, so that those of an earlier stay are dropped. */
    readonly placement = nextPlacement(),
  ) {
    slot.tenants.set(placement, tenant);
  }

  /** Whether any other sandbox of the slot has processes or calls under way. */
  get hasActiveNeighbour(): boolean {
    return this.slot.activeSandboxes > Number(this.#active);
  }

  /** A number is the key of files that the slot has kept. */
  open(opening: Omit<Opening, 'files' | 'allowance'>, source: number | JournalParts): void {
    const { slot, placement } = this;
    const post = (files: Opening['files'], transfer?: Transferable[]): void =>
      slot.post(['open', placement, { ...opening, files, allowance: slot.allowance }], transfer);
    if (typeof source === 'number') {
      post(source);
      return;
    }
    const first = source.next();
    post(...journalMessage(first.value, slot.inWorker));
    if (!first.done) void this.#sendRest(source);
  }

  /** A `request` of zero asks for no reply. */
  call(request: number, name: string, args: unknown[], transfer?: Transferable[]): void {
    const order: Order = ['call', this.placement, request, name, args];
    if (this.#backlog) this.#backlog.push([order, transfer]);
    else if (!this.#isOver) this.slot.post(order, transfer);
  }

  /** Keeps the slot's counts of who is waiting and who is working up to date. */
  report(waiting: boolean, active: boolean): void {
    if (waiting !== this.#waiting) this.slot.addWaiters(waiting ? 1 : -1);
    if (active !== this.#active) this.slot.addActive(active ? 1 : -1);
    this.#waiting = waiting;
    this.#active = active;
  }

  end(): void {
    this.report(false, false);
    this.#isOver = true;
    this.#backlog = undefined;
    this.slot.post(['close', this.placement]);
    this.slot.tenants.delete(this.placement);
  }

  /** Many files go in parts, so that neither thread is held for long. */
  async #sendRest(journals: JournalParts): Promise<void> {
    const { slot, placement } = this;
    const backlog: Parameters<SlotHandle['post']>[] = [];
    this.#backlog = backlog;
    for (let isLast = false; !isLast; ) {
      await nextTask(slot.platform.loop);
      if (this.#isOver) return;
      const { value, done = false } = journals.next();
      const [files, transfer] = journalMessage(value, slot.inWorker);
      slot.post(['call', placement, 0, 'addFiles', [files]], transfer);
      isLast = done;
    }
    this.#backlog = undefined;
    for (const [order, transfer] of backlog) slot.post(order, transfer);
  }
}

import type { AllowanceSpec } from '../kernel/allowance.ts';
import type { Platform } from '../platform/types.ts';
import { SlotHandle } from './slot-handle.ts';

/** Moving a sandbox that costs less than this is always worth it. */
const FREE_MOVE_MS = 1;
/** A slot that has had work more lately than this will probably have more. */
const IDLE_MS = 20;
/** Every allocation adds up the cells of all slots. */
const MAX_SLOTS_WITH_ALLOWANCE = 256;

let nextAllowance = 1;

/** A runtime's workers: the slots, started on demand, and the shell worker. */
export class SlotPool {
  readonly inWorkers: boolean;
  readonly size: number;
  #slots: SlotHandle[] = [];
  #shellWorker: SlotHandle | undefined;
  readonly #allowance: Omit<AllowanceSpec, 'cell'> | undefined;

  constructor(
    readonly platform: Platform,
    slots: number,
    workers: boolean,
    readonly memoryBytes: number,
  ) {
    this.inWorkers = platform.feignsWorkers || (workers && platform.startWorker !== undefined);
    this.size = this.inWorkers && !platform.feignsWorkers ? slots : 1;
    if (memoryBytes === Infinity) return;
    // Workers that cannot share memory could not see each other's use, so one has to hold all the sandboxes.
    const mayShare = typeof SharedArrayBuffer === 'function' && globalThis.crossOriginIsolated !== false;
    this.size = Math.min(this.size, mayShare ? MAX_SLOTS_WITH_ALLOWANCE : 1);
    const cells = this.size > 1 ? new Int32Array(new SharedArrayBuffer(4 * this.size)) : new Int32Array(1);
    this.#allowance = { key: nextAllowance++, limit: memoryBytes, cells };
  }

  get slots(): readonly SlotHandle[] {
    if (!this.#slots.every((slot) => slot.alive)) this.#slots = this.#slots.filter((slot) => slot.alive);
    return this.#slots;
  }

  /** How many slots can work at once. */
  get cores(): number {
    return Math.min(this.size, this.platform.cores);
  }

  get shellWorker(): SlotHandle {
    if (!this.#shellWorker?.alive) this.#shellWorker = this.#start();
    return this.#shellWorker;
  }

  /** A slot that can run a busy process of `own`, if a core is free. Sandboxes still take it for idle, and get it back. */
  idleSlot(own: SlotHandle): SlotHandle | undefined {
    const idleSince = this.platform.loop.preciseNow() - IDLE_MS;
    const isIdle = (slot: SlotHandle): boolean =>
      slot !== own && slot.activeSandboxes + slot.lines.size === 0 && slot.activeSince + slot.lastActiveMs <= idleSince;
    const idle = this.slots.filter(isIdle);
    return this.slots.length - idle.length < this.cores ? (idle.at(0) ?? this.#add()) : undefined;
  }

  /** Where a sandbox that has no slot should go. Making one starts no worker if there is any. */
  choose(): SlotHandle {
    return this.#leastActive() ?? this.#add();
  }

  /** A free slot for an idle sandbox that is about to work, if waiting in its own would cost more than the move. */
  betterThan(current: SlotHandle, moveMs: number): SlotHandle | undefined {
    if (current.activeSandboxes === 0) return undefined;
    const expectedWait = Math.max(
      FREE_MOVE_MS,
      current.lastActiveMs,
      this.platform.loop.preciseNow() - current.activeSince,
    );
    if (moveMs > expectedWait) return undefined;
    const least = this.#leastActive() as SlotHandle;
    if (least.activeSandboxes > 0 && this.slots.length < this.size) return this.#add();
    // With no free slot, a sandbox moves only to even out a clear difference, or small calls would bounce around.
    return least.activeSandboxes === 0 || least.activeSandboxes * 2 < current.activeSandboxes ? least : undefined;
  }

  dispose(): void {
    for (const worker of [...this.#slots, this.#shellWorker]) worker?.end('the runtime was disposed');
  }

  #leastActive(): SlotHandle | undefined {
    const rank = (slot: SlotHandle): number => slot.activeSandboxes * 2 ** 24 + slot.tenants.size;
    return this.slots.reduce<SlotHandle | undefined>(
      (best, slot) => (best && rank(best) <= rank(slot) ? best : slot),
      undefined,
    );
  }

  #add(): SlotHandle {
    let cell = 0;
    while (this.slots.some(({ allowance }) => allowance?.cell === cell)) cell++;
    this.#slots.push(this.#start(this.#allowance && { ...this.#allowance, cell }));
    return this.#slots[this.#slots.length - 1];
  }

  #start(allowance?: AllowanceSpec): SlotHandle {
    return new SlotHandle(
      this.platform,
      this.inWorkers,
      this.platform.poolBudget(this.size + 1),
      this.cores,
      allowance,
    );
  }
}

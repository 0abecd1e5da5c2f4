import type { AllowanceSpec } from '../kernel/allowance.ts';
import type { Platform } from '../platform/types.ts';
import { SlotHandle } from './slot-handle.ts';

/** Moving a sandbox that costs less than this is always worth it. */
const FREE_MOVE_MS = 1;
/** Every allocation adds up the cells of all slots. */
const MAX_SLOTS_WITH_ALLOWANCE = 256;

let nextAllowance = 1;

export interface ShellLine {
  readonly port: MessagePort;
  /**
   * The module cannot go over the port. Chromium refuses that on a page opened from disk, and Firefox drops one that is
   * sent while the other end is changing threads.
   */
  open(bash: WebAssembly.Module): void;
  disconnect(): void;
}

/** A runtime's workers: the slots, started on demand, and the shell worker. */
export class SlotPool {
  readonly inWorkers: boolean;
  readonly size: number;
  #slots: SlotHandle[] = [];
  #shellWorker: SlotHandle | undefined;
  #nextShell = 1;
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

  /** A line to the shell worker, whose other end a slot can be given. */
  connectShell(lost: (reason: string) => void): ShellLine {
    if (!this.#shellWorker?.alive) this.#shellWorker = this.#start();
    const worker = this.#shellWorker;
    const { port1, port2 } = new MessageChannel();
    const id = this.#nextShell++;
    worker.tenants.set(id, { update: () => {}, workerLost: lost });
    return {
      port: port2,
      open: (bash) => worker.tenants.has(id) && worker.post(['shell', port1, bash], [port1]),
      disconnect: () => void worker.tenants.delete(id),
    };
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
    return new SlotHandle(this.platform, this.inWorkers, this.platform.poolBudget(this.size + 1), allowance);
  }
}

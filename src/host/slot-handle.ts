import type { PoolBudget } from '../abi/instance-pool.ts';
import { KEPT_TOOLSETS } from '../base/constants.ts';
import { Recent } from '../base/recent.ts';
import type { AllowanceSpec } from '../kernel/allowance.ts';
import type { EventLoop, Platform, Post, WorkerHandle } from '../platform/types.ts';
import type { Programs } from '../programs/packages.ts';
import type { Opening, Order, Update } from '../protocol/slot.ts';
import type { Slot } from '../worker/slot.ts';

/** What a worker needs to know of whoever it serves. */
export interface Tenant {
  update(update: Update): void;
  workerLost(reason: string): void;
}

/** All runtimes without workers share one slot, and so one budget of wasm instances. */
const inlineSlots = new WeakMap<EventLoop, Promise<Slot>>();

/** The same messages, passed on the caller's thread. Each arrives as a microtask, so that neither side is re-entered. */
function connectInline(
  { loop, createHash, inflate, feignsWorkers, startWorker }: Platform,
  receive: (message: unknown) => void,
  lost: (reason: string) => void,
): WorkerHandle {
  const slot =
    inlineSlots.get(loop) ?? import('../worker/slot.ts').then(({ Slot }) => new Slot(loop, false, createHash, inflate));
  inlineSlots.set(loop, slot);
  let feigned: WorkerHandle | undefined;
  // A service worker has the module only if a bundler has put it in its script.
  const failed = (error: Error, order: unknown): void => {
    feigned ??= feignsWorkers ? startWorker?.(receive, lost) : undefined;
    if (feigned) feigned.post(order);
    else lost(error.message);
  };
  const answer: Post = (message) => void Promise.resolve(message).then(receive);
  const post: Post = (order) =>
    void slot.then(
      (ready) => ready.obey(order as Order, answer),
      (error) => failed(error, order),
    );
  return { post, keepAlive: () => {}, terminate: () => {} };
}

/** The host's end of one worker. */
export class SlotHandle {
  readonly tenants = new Map<number, Tenant>();
  /** The runners that it has for other slots' processes, by their lines' numbers. */
  readonly lines = new Map<number, Tenant>();
  /** How many of its sandboxes have processes or calls under way. */
  activeSandboxes = 0;
  /** When the last of them began, and for how long the slot was active the time before. */
  activeSince = 0;
  lastActiveMs = 0;
  alive = true;
  readonly #worker: WorkerHandle;
  readonly #toolsets = new Recent<number, true>(KEPT_TOOLSETS);
  #waiters = 0;

  constructor(
    readonly platform: Platform,
    readonly inWorker: boolean,
    budget: PoolBudget,
    cores: number,
    readonly allowance?: AllowanceSpec,
  ) {
    const receive = (message: unknown): void => {
      const update = message as Update;
      (this.tenants.get(update[0]) ?? this.lines.get(update[0]))?.update(update);
    };
    const lost = (reason: string): void => this.end(reason);
    this.#worker =
      inWorker && platform.startWorker && !platform.feignsWorkers
        ? platform.startWorker(receive, lost)
        : connectInline(platform, receive, lost);
    this.#worker.keepAlive(false);
    this.post(['setUp', budget, cores]);
  }

  post(order: Order, transfer?: Transferable[]): void {
    if (this.alive) this.#worker.post(order, transfer);
  }

  /** A toolset as this slot needs it. A worker keeps just those that this does, and knows them by their keys. */
  describe(programs: Programs): Opening['toolset'] {
    const { key } = programs;
    const known = this.inWorker && this.#toolsets.entries.has(key);
    this.#toolsets.use(key, () => true);
    return known ? key : programs.toolset;
  }

  /** The worker keeps Node running only while somebody waits for it. */
  addWaiters(change: number): void {
    const waited = this.#waiters > 0;
    this.#waiters += change;
    if (this.alive && waited !== this.#waiters > 0) this.#worker.keepAlive(!waited);
  }

  addActive(change: number): void {
    const now = this.platform.loop.preciseNow();
    if (this.activeSandboxes === 0) this.activeSince = now;
    this.activeSandboxes += change;
    if (this.activeSandboxes === 0) this.lastActiveMs = now - this.activeSince;
  }

  end(reason: string): void {
    // A worker that is being ended can still write, so this is done again when it has gone.
    this.allowance?.cells.fill(0, this.allowance.cell, this.allowance.cell + 1);
    if (!this.alive) return;
    this.alive = false;
    this.#worker.terminate();
    const tenants = [...this.tenants.values(), ...this.lines.values()];
    this.tenants.clear();
    this.lines.clear();
    for (const tenant of tenants) tenant.workerLost(reason);
  }
}

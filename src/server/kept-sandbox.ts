import { type Sandbox, SandboxError } from 'hermitsh';

/** Where a sandbox lasts while it is out of memory. */
export interface Keeper {
  /** How long it stays in memory unused, at least. */
  readonly idleMs: number;
  /** Throws if there is no such sandbox. */
  open(): Promise<Sandbox>;
  /** Has `alarm` called at that date, also after a crash, in place of any earlier date. */
  setAlarm(date: number | undefined): Promise<void>;
  /** It could leave memory now. */
  rested?(): void;
}

/**
 * A sandbox with a live store, which is in memory only while it is used or has work. It holds no timer while it rests. An
 * alarm is always set while it is in memory, so that its jobs go on after a crash with nobody asking.
 */
export class KeptSandbox {
  #sandbox: Sandbox | undefined;
  #users = 0;
  #uses = 0;
  #usedAt = 0;
  /** The sandbox whose `rest()` is under way. */
  #watched: Sandbox | undefined;
  #rest: { readonly wakeAt: number | undefined } | undefined;
  #alarmAt = Infinity;
  #lastStep: Promise<unknown> = Promise.resolve();

  constructor(readonly keeper: Keeper) {}

  get isInMemory(): boolean {
    return this.#sandbox !== undefined;
  }

  /** `make` runs in turn with opening and removing, and must refuse if there is a sandbox already. */
  create(make: () => Promise<Sandbox>): Promise<void> {
    const made = async (): Promise<Sandbox> => {
      this.#sandbox = await make();
      return this.#open();
    };
    return this.#hold(made, async () => {});
  }

  use<T>(work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    return this.#hold(() => this.#open(), work);
  }

  alarm(): Promise<void> {
    return this.#inTurn(async () => {
      this.#alarmAt = Infinity;
      const { idleMs } = this.keeper;
      const now = Date.now();
      const rest = this.#rest;
      if (rest && now - this.#usedAt >= idleMs && (rest.wakeAt ?? Infinity) - now > idleMs) return this.#leave();
      await this.#open();
      this.#watch();
    });
  }

  /** Leaves memory, if it is still resting. */
  evict(): Promise<void> {
    return this.#inTurn(async () => this.#rest && this.#leave());
  }

  /** Ends its processes, and then lets `erase` remove what is stored. */
  remove<T>(erase: () => Promise<T>): Promise<T> {
    return this.#inTurn(async () => {
      await this.#dispose();
      this.#alarmAt = Infinity;
      await this.keeper.setAlarm(undefined);
      return erase();
    });
  }

  async #hold<T>(open: () => Promise<Sandbox>, work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    this.#users++;
    this.#uses++;
    this.#rest = undefined;
    try {
      return await work(await this.#inTurn(open));
    } finally {
      this.#users--;
      this.#usedAt = Date.now();
      this.#watch();
    }
  }

  async #open(): Promise<Sandbox> {
    this.#sandbox ??= await this.keeper.open();
    await this.#alarmBy(Date.now() + this.keeper.idleMs);
    return this.#sandbox;
  }

  async #alarmBy(date: number): Promise<void> {
    if (date >= this.#alarmAt) return;
    await this.keeper.setAlarm(date);
    this.#alarmAt = date;
  }

  /** Wakes it, and notes when it rests again. */
  #watch(): void {
    const sandbox = this.#sandbox;
    if (!sandbox || this.#users > 0 || this.#watched === sandbox) return;
    const uses = this.#uses;
    this.#watched = sandbox;
    this.#rest = undefined;
    const rested = (wakeAt: number | undefined): Promise<void> =>
      this.#inTurn(async () => {
        if (this.#sandbox !== sandbox) return;
        this.#watched = undefined;
        if (uses !== this.#uses) return this.#watch();
        this.#rest = { wakeAt };
        await this.#alarmBy(wakeAt ?? Infinity);
        this.keeper.rested?.();
      });
    // The next alarm tries again.
    const failed = (error: unknown): void => {
      if (this.#watched === sandbox) this.#watched = undefined;
      if (!(error instanceof SandboxError && error.code === 'DISPOSED')) console.error(error);
    };
    sandbox.rest().then(rested).catch(failed);
  }

  async #leave(): Promise<void> {
    const wakeAt = this.#rest?.wakeAt;
    // What is stored may be from before its jobs came to rest.
    const date = (await this.#dispose()) ? wakeAt : Date.now() + this.keeper.idleMs;
    this.#alarmAt = Infinity;
    await this.keeper.setAlarm(date);
  }

  /** Returns whether all has been stored. With no request to tell of a failure, that goes to the log. */
  async #dispose(): Promise<boolean> {
    const sandbox = this.#sandbox;
    this.#sandbox = this.#watched = this.#rest = undefined;
    try {
      await sandbox?.dispose();
      return true;
    } catch (error) {
      console.error(error);
      return false;
    }
  }

  #inTurn<T>(step: () => Promise<T>): Promise<T> {
    const result = this.#lastStep.then(step);
    this.#lastStep = result.catch(() => {});
    return result;
  }
}

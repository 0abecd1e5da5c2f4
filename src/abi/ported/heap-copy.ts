import { TRANSFER_STEP } from '../../kernel/limits.ts';
import type { Borrower } from '../instance-pool.ts';
import type { PortedContext } from './guest.ts';
import type { PortedInstance } from './instance.ts';

/** Copies a large heap into the instance that a fork's child will get, a step at a time. */
export class HeapCopy implements Borrower {
  /** Absent if the pool has taken it back. */
  instance: PortedInstance | undefined;
  #at = 0;

  constructor(readonly context: PortedContext) {}

  /** Returns whether there is more to do. Without an instance to copy into, there is not. */
  step(source: PortedInstance): boolean {
    const target = this.instance ?? this.#begin(source);
    if (!target) return false;
    const end = Math.min(source.heapEnd, this.#at + TRANSFER_STEP);
    target.memory.bytes.set(source.memory.bytes.subarray(this.#at, end), this.#at);
    this.#at = end;
    return end < source.heapEnd;
  }

  park(): void {
    this.instance = undefined;
  }

  cancel(): void {
    if (this.instance) this.context.pool.release(this.instance, true);
    this.instance = undefined;
  }

  #begin({ program, heapEnd, layout }: PortedInstance): PortedInstance | undefined {
    const { pool, tenant, repeatable } = this.context;
    this.instance = pool.acquire(program, tenant, this, false);
    this.#at = layout.dataStart;
    if (repeatable) this.instance?.wipe();
    if (!this.instance?.setHeapEnd(heapEnd)) this.cancel();
    return this.instance;
  }
}

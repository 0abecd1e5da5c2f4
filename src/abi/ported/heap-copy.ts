import { TRANSFER_STEP } from '../../kernel/limits.ts';
import type { Borrower } from '../instance-pool.ts';
import type { PortedContext } from './guest.ts';
import type { PortedInstance, PortedModule, ProcessImage } from './instance.ts';

/** Copies a large heap into the instance that a fork's child or a parked process will get, a step at a time. */
export class HeapCopy implements Borrower {
  /** Absent if the pool has taken it back. */
  instance: PortedInstance | undefined;
  #at = 0;

  constructor(readonly context: PortedContext) {}

  /** Returns whether there is more to do. Without an instance to copy into, there is not. */
  step(program: PortedModule, { heapEnd, parts: [, , data] }: ProcessImage): boolean {
    const target = this.instance ?? this.#begin(program, heapEnd);
    if (!target) return false;
    target.memory.bytes.set(data.subarray(this.#at, this.#at + TRANSFER_STEP), target.layout.dataStart + this.#at);
    this.#at += TRANSFER_STEP;
    return this.#at < data.length;
  }

  park(): void {
    this.instance = undefined;
  }

  cancel(): void {
    if (this.instance) this.context.pool.release(this.instance, true);
    this.instance = undefined;
  }

  #begin(program: PortedModule, heapEnd: number): PortedInstance | undefined {
    const { pool, tenant, repeatable } = this.context;
    this.instance = pool.acquire(program, tenant, this, false);
    this.#at = 0;
    if (repeatable) this.instance?.wipe();
    if (!this.instance?.setHeapEnd(heapEnd)) this.cancel();
    return this.instance;
  }
}

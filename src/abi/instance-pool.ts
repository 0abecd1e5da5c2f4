import { PortedInstance, type PortedModule } from './ported/instance.ts';

/** What one thread may keep. */
export interface PoolBudget {
  /** Browsers allow few wasm memories at once. Processes beyond this are parked as plain bytes. */
  readonly instances: number;
  /** How much grown memory may outlive the processes that needed it. */
  readonly retainedBytes: number;
}

/** A process that has an instance, and can do without. */
export interface Borrower {
  /** Copies the process out of its instance. */
  park(): void;
}

/** Growth up to this size is not worth counting. */
const ORDINARY_GROWTH = 1024 * 1024;
/** Copying more than this at once would hold the slot for long. */
export const LARGE_HEAP_BYTES = 8 * 1024 * 1024;
const SPARE_SHARE = 1 / 4;

/** `splice` is several times slower, as it makes an array. */
function removeAt<T>(list: T[], index: number): T {
  const removed = list[index];
  for (let at = index + 1; at < list.length; at++) list[at - 1] = list[at];
  list.pop();
  return removed;
}

/** One thread's wasm instances, shared by its sandboxes. Reusing a memory is ten times faster than making one. */
export class InstancePool {
  /** The most recently used last. */
  readonly #idle: PortedInstance[] = [];
  /** The longest held first. A Map that changes this often would keep the garbage collector busy. */
  readonly #held: { readonly instance: PortedInstance; holder: Borrower }[] = [];
  readonly #retained = new Map<PortedInstance, number>();
  #retainedBytes = 0;

  constructor(
    readonly budget: PoolBudget,
    readonly imports: WebAssembly.Imports,
  ) {}

  /** An instance that shows nothing of any other tenant. With `mayPark`, another process gives way if need be. */
  acquire(program: PortedModule, tenant: object, holder: Borrower, mayPark: boolean): PortedInstance | undefined {
    const instance =
      this.#takeIdle(program, tenant) ??
      (this.#isCrowdedWith(program) ? undefined : this.#create(program)) ??
      (mayPark ? this.#evict(program) : undefined);
    if (!instance) return undefined;
    if (instance.tenant && instance.tenant !== tenant) instance.scrub();
    instance.tenant = tenant;
    this.#held.push({ instance, holder });
    return instance;
  }

  handOver(instance: PortedInstance, holder: Borrower): void {
    for (const held of this.#held) if (held.instance === instance) held.holder = holder;
  }

  release(instance: PortedInstance, reusable: boolean): void {
    removeAt(
      this.#held,
      this.#held.findLastIndex((held) => held.instance === instance),
    );
    if (reusable && this.#retain(instance)) this.#idle.push(instance);
    else this.#drop(instance);
  }

  /** Erases a departed tenant's data now, and not when the next one is waiting. */
  forget(tenant: object): void {
    for (const instance of this.#idle) if (instance.tenant === tenant) instance.scrub();
  }

  #takeIdle(program: PortedModule, tenant: object): PortedInstance | undefined {
    const idle = this.#idle;
    let found = -1;
    for (let at = idle.length - 1; at >= 0; at--) {
      if (idle[at].program !== program) continue;
      if (found < 0 || idle[at].tenant === tenant) found = at;
      if (idle[at].tenant === tenant) break;
    }
    return found < 0 ? undefined : removeAt(idle, found);
  }

  /** Then taking turns with its own kind is cheaper than dropping an instance that will soon be wanted again. */
  #isCrowdedWith(program: PortedModule): boolean {
    const { instances } = this.budget;
    if (this.#held.length + this.#idle.length < instances || this.#idle.length > instances * SPARE_SHARE) return false;
    return this.#held.some(({ instance }) => instance.program === program);
  }

  #create(program: PortedModule): PortedInstance | undefined {
    if (this.#held.length >= this.budget.instances) return undefined;
    if (this.#held.length + this.#idle.length >= this.budget.instances)
      this.#drop(this.#idle.shift() as PortedInstance);
    try {
      return new PortedInstance(program, this.imports);
    } catch (error) {
      if (error instanceof WebAssembly.LinkError) throw error;
      return undefined;
    }
  }

  #evict(program: PortedModule): PortedInstance | undefined {
    if (this.#held.length === 0) return undefined;
    const isSmall = ({ instance }: { instance: PortedInstance }): boolean => instance.heapBytes <= LARGE_HEAP_BYTES;
    const alike = this.#held.findIndex((held) => held.instance.program === program && isSmall(held));
    const at = alike >= 0 ? alike : Math.max(0, this.#held.findIndex(isSmall));
    // Parking allocates and so can fail, and the holder then still has its instance.
    this.#held[at].holder.park();
    const victim = removeAt(this.#held, at).instance;
    if (victim.program === program && this.#retain(victim)) return victim;
    this.#drop(victim);
    return this.#create(program);
  }

  /** Counts an instance's growth against the budget, if that has room. */
  #retain(instance: PortedInstance): boolean {
    if (instance.isSpoilt) return false;
    const bytes = instance.grownBytes;
    if (bytes <= ORDINARY_GROWTH) return true;
    this.#retainedBytes += bytes - (this.#retained.get(instance) ?? 0);
    this.#retained.set(instance, bytes);
    while (this.#retainedBytes > this.budget.retainedBytes && bytes <= this.budget.retainedBytes) {
      const oldest = this.#idle.findIndex((idle) => this.#retained.has(idle));
      if (oldest < 0) break;
      this.#drop(removeAt(this.#idle, oldest));
    }
    return this.#retainedBytes <= this.budget.retainedBytes;
  }

  #drop(instance: PortedInstance): void {
    this.#retainedBytes -= this.#retained.get(instance) ?? 0;
    this.#retained.delete(instance);
  }
}

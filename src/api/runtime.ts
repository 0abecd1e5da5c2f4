import { platform } from '#platform';
import * as is from '../base/checks.ts';
import { invalid, messageOf, SandboxError } from '../base/errors.ts';
import { Names } from '../base/names.ts';
import { SlotPool } from '../host/slot-pool.ts';
import type { Platform } from '../platform/types.ts';
import { type LocationOptions, locationRules, relocate } from '../programs/locations.ts';
import { type PreloadOptions, preload } from '../programs/preload.ts';
import type { SandboxOptions } from './options.ts';
import { Sandbox } from './sandbox.ts';

export interface RuntimeOptions extends LocationOptions {
  /** How many workers may run sandboxes. By default, as many as the machine has cores. They start on demand. */
  slots?: number;
  /** With false, everything runs on the caller's thread. */
  workers?: boolean;
  /** A limit on the sum of its sandboxes' memory and files. By default none, except in workerd. */
  memoryBytes?: number;
}

export interface RuntimeStatus {
  /** The slots that have started, with how many sandboxes each holds and how many of those are working. */
  slots: { sandboxes: number; working: number }[];
  maxSlots: number;
  /** `exec` calls. */
  running: number;
  queued: number;
}

/** What a Runtime shares with its sandboxes, and not with users. */
export interface RuntimeCore {
  readonly pool: SlotPool;
  readonly sandboxes: Set<Sandbox>;
  disposed: boolean;
}

/** The key under which a class of Runtime keeps its platform. `hermitsh/core` has one with fewer programs. */
export const PLATFORM = Symbol('platform');

const cores = new WeakMap<Runtime, RuntimeCore>();
let shared: Runtime | undefined;

export function coreOf(runtime: Runtime | undefined): RuntimeCore {
  shared ??= new Runtime();
  const core = cores.get(runtime ?? shared);
  if (!core) throw invalid('the option runtime must be a Runtime of this copy of hermitsh');
  if (core.disposed) throw new SandboxError('DISPOSED', 'the runtime has been disposed');
  return core;
}

/** Owns the workers that sandboxes share, and keeps sandboxes by name. */
export class Runtime {
  static readonly [PLATFORM]: Platform = platform;
  readonly #core: RuntimeCore;
  readonly #named = new Names<Sandbox>('sandbox');

  constructor(options: RuntimeOptions = {}) {
    is.checkOptions('Runtime', options, { slots: is.count, workers: is.flag, memoryBytes: is.count, ...locationRules });
    const { slots = platform.cores, workers = true, memoryBytes = platform.runtimeMemoryBytes ?? Infinity } = options;
    const pool = new SlotPool(relocate(new.target[PLATFORM], options), slots, workers, memoryBytes);
    this.#core = { pool, sandboxes: new Set(), disposed: false };
    cores.set(this, this.#core);
  }

  /** Makes a sandbox here. One that has a name can be found again until it is disposed. */
  async create(options: SandboxOptions = {}, name?: string): Promise<Sandbox> {
    is.check('the options of create', options, is.object);
    if (name === undefined) return Sandbox.create({ ...options, runtime: this });
    is.check("a sandbox's name", name, is.name);
    return this.#named.add(name, async () => {
      const sandbox = await Sandbox.create({ ...options, runtime: this });
      sandbox.onDispose(() => this.#named.delete(name));
      return sandbox;
    });
  }

  /** Starts a worker, and fetches and compiles programs ahead of use: those that `commands` names, or all. */
  async preload(commands?: readonly string[], options: PreloadOptions = {}): Promise<void> {
    const { pool } = coreOf(this);
    pool.choose();
    await preload(pool.platform, commands, options);
  }

  /** Throws NOT_FOUND for an unknown name. */
  get(name: string): Sandbox {
    return this.#named.get(name);
  }

  /** With `starting`, also the names of sandboxes that are still being made, which are taken too. */
  list(options: { starting?: boolean } = {}): string[] {
    is.checkOptions('list', options, { starting: is.flag });
    return options.starting ? this.#named.taken : this.#named.ready;
  }

  async remove(name: string): Promise<void> {
    await this.get(name).dispose();
  }

  status(): RuntimeStatus {
    const { pool, sandboxes } = this.#core;
    const total = (count: (sandbox: Sandbox) => number): number =>
      [...sandboxes].reduce((sum, sandbox) => sum + count(sandbox), 0);
    return {
      slots: pool.slots.map((slot) => ({ sandboxes: slot.tenants.size, working: slot.activeSandboxes })),
      maxSlots: pool.size,
      running: total((sandbox) => sandbox.calls.running),
      queued: total((sandbox) => sandbox.calls.queued),
    };
  }

  /** Disposes of all its sandboxes and ends its workers, even if some of them fail to save. */
  async dispose(): Promise<void> {
    this.#core.disposed = true;
    const outcomes = await Promise.allSettled([...this.#core.sandboxes].map((sandbox) => sandbox.dispose()));
    this.#core.pool.dispose();
    const failures = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason] : []));
    if (failures.length === 1) throw failures[0];
    // Each may tell of other lost writes, so none is left out.
    if (failures.length > 1)
      throw new SandboxError('WRITE_FAILED', failures.map(messageOf).join('; '), {
        cause: new AggregateError(failures),
      });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.dispose();
  }
}

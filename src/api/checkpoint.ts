import type { CallQueue } from '../base/call-queue.ts';
import * as is from '../base/checks.ts';
import { invalid, SandboxError } from '../base/errors.ts';
import { takeMoment } from '../host/moments.ts';
import type { Since } from '../host/rewind/index.ts';
import type { Context } from './context.ts';
import { type Kept, restore } from './restore.ts';

/** A moment of one sandbox, kept in memory, to which `restore` goes back. */
export interface Checkpoint extends Disposable, AsyncDisposable {
  readonly disposed: boolean;
  /** Frees what it holds. Disposing of the sandbox does that too. */
  dispose(): void;
}

export interface SinceOption {
  /** Compares all files with those of this checkpoint. */
  since?: Checkpoint;
}

export const sinceRules: is.Rules<SinceOption> = { since: is.having('a checkpoint', 'dispose') };

class Handle implements Checkpoint {
  readonly #owner: Checkpoints;

  constructor(owner: Checkpoints) {
    this.#owner = owner;
  }

  static ownerOf(value: unknown): Checkpoints | undefined {
    return value instanceof Handle ? value.#owner : undefined;
  }

  get disposed(): boolean {
    return !this.#owner.has(this);
  }

  dispose(): void {
    this.#owner.dispose(this);
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.dispose();
  }
}

/** One sandbox's checkpoints. One that nobody can reach any more is freed with the garbage, unless there are mounts. */
export class Checkpoints {
  #kept = new WeakMap<Checkpoint, Kept & { users: number }>();

  constructor(
    readonly context: Context,
    readonly queue: CallQueue,
  ) {}

  async take(): Promise<Checkpoint> {
    const { link, mounts } = this.context;
    const taken = await takeMoment(link, 'checkpoint', (moment) => {
      const checkpoint = new Handle(this);
      this.#kept.set(checkpoint, { moment, mounts: mounts?.checkpoint(link.settings.limits.fsBytes), users: 1 });
      return checkpoint;
    });
    await mounts?.awaitTick();
    return taken;
  }

  restore(checkpoint: Checkpoint): Promise<void> {
    return this.use('the checkpoint', checkpoint, (kept) => restore(this.context, this.queue, kept));
  }

  /** Gives `work` what has changed since a checkpoint. */
  since<T>(checkpoint: Checkpoint, work: (since: Since) => Promise<T>): Promise<T> {
    const { link, mounts } = this.context;
    return this.use('the checkpoint of the option since', checkpoint, async (kept) => {
      const [files, { Since }] = await Promise.all([link.copyFiles(), import('../host/rewind/index.ts')]);
      return work(new Since(link, { files: kept.moment.files, mounts: kept.mounts }, { files, mounts }));
    });
  }

  /** A checkpoint that is disposed meanwhile lasts until `work` is done. `what` names it in a refusal. */
  async use<T>(what: string, checkpoint: Checkpoint, work: (kept: Kept) => Promise<T>): Promise<T> {
    const owner = Handle.ownerOf(checkpoint);
    if (!owner) throw invalid(`${what} must be one that sandbox.checkpoint() gave`);
    if (owner !== this) throw invalid(`${what} is of another sandbox`);
    const kept = this.#kept.get(checkpoint);
    if (!kept) throw new SandboxError('DISPOSED', `${what} has been disposed`);
    kept.users++;
    try {
      return await work(kept);
    } finally {
      this.#release(kept);
    }
  }

  has(checkpoint: Checkpoint): boolean {
    return this.#kept.has(checkpoint);
  }

  dispose(checkpoint: Checkpoint): void {
    const kept = this.#kept.get(checkpoint);
    this.#kept.delete(checkpoint);
    if (kept) this.#release(kept);
  }

  /** For a sandbox that is being disposed, whose mounts close those of its checkpoints. */
  clear(): void {
    this.#kept = new WeakMap();
  }

  #release(kept: Kept & { users: number }): void {
    if (--kept.users > 0) return;
    const { link, mounts } = this.context;
    link.residence.kept?.release(kept.moment.keptAs);
    if (kept.mounts) mounts?.release(kept.mounts);
  }
}

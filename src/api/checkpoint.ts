import type { CallQueue } from '../base/call-queue.ts';
import { invalid, restoredError, SandboxError } from '../base/errors.ts';
import type { MountTable } from '../host/mounts/mount-table.ts';
import type { Moment } from '../host/sandbox-link.ts';
import type { Context } from './context.ts';

/** A moment of one sandbox, kept in memory, to which `restore` goes back. */
export interface Checkpoint extends Disposable, AsyncDisposable {
  readonly disposed: boolean;
  /** Frees what it holds. Disposing of the sandbox does that too. */
  dispose(): void;
}

/** What a checkpoint holds. */
export interface Kept {
  readonly moment: Moment;
  /** They show the host's files as they were before the sandbox changed them. */
  readonly mounts: MountTable | undefined;
}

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

  take(): Promise<Checkpoint> {
    const { link, mounts } = this.context;
    return link.checkpoint((moment) => {
      const checkpoint = new Handle(this);
      this.#kept.set(checkpoint, { moment, mounts: mounts?.checkpoint(link.settings.limits.fsBytes), users: 1 });
      return checkpoint;
    });
  }

  restore(checkpoint: Checkpoint): Promise<void> {
    const { link } = this.context;
    return this.use('the checkpoint', checkpoint, async ({ moment }) => {
      let resume: ReturnType<CallQueue['pause']> | undefined = this.queue.pause();
      try {
        await link.restore(moment, {
          prepare: async () => {
            resume?.(restoredError);
            resume = undefined;
          },
          commit: async () => {},
        });
      } finally {
        resume?.();
      }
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
    if (--kept.users === 0 && kept.mounts) this.context.mounts?.release(kept.mounts);
  }
}

import { messageOf, SandboxError } from '../base/errors.ts';
import type { Journal } from '../fs/journal.ts';
import { CHANGES, type MountAnswers, type MountBatch } from '../kernel/mounts/messages.ts';

const MAX_FAILURES_NAMED = 20;
/** When a call resolves, the host has just those files open that the sandbox has. */
const HOLDING = ['reopen', 'close'];

/** Puts journals somewhere that outlasts the sandbox. Until a promise settles, the host's copy stands still. */
export interface JournalSaver {
  /** It has failed, and not caught up since. */
  readonly isBehind: boolean;
  /** Without a journal, it saves everything. A patch has the processes at the same moment. */
  save(journal?: Journal, patch?: Uint8Array): Promise<void>;
}

export interface MountService {
  /** `fail` hears why the calls under way must fail. */
  serve(batch: MountBatch, mayRemove: boolean, fail: (error: unknown) => void): Promise<MountAnswers>;
  /** The kernel is gone, with all that it had open. */
  reset(fail: (error: unknown) => void): void;
}

/** Holds a sandbox's results back until the changes that came with them are in its store and on its mounts. */
export class SaveGate {
  store: JournalSaver | undefined;
  mounts: MountService | undefined;
  #saving: Promise<void> | undefined;
  #waiting: (() => void)[] = [];
  #failureCount = 0;
  #reportedCount = 0;
  #latestFailures: unknown[] = [];

  get busy(): boolean {
    return this.#saving !== undefined;
  }

  /** Runs `step` after those before it, once nothing is being saved. */
  pass(step: () => void): void {
    if (this.#saving) this.#waiting.push(step);
    else step();
  }

  /**
   * Saves, and then runs `next` ahead of all that waits. The store comes first: a file that is moved out of a mount
   * must be there before the host's is removed.
   */
  save(
    journal: Journal | undefined,
    patch: Uint8Array | undefined,
    batch: MountBatch | undefined,
    answer: (answers: MountAnswers) => void,
    next: () => void,
  ): void {
    const { store, mounts } = this;
    const serve = (): Promise<void> | undefined => {
      const served = batch && mounts?.serve(batch, !store?.isBehind, this.#failed).then(answer);
      return batch?.some(([, operation]) => CHANGES.has(operation) || HOLDING.includes(operation)) ? served : undefined;
    };
    const saved = journal && store ? store.save(journal, patch).catch(this.#failed).then(serve) : serve();
    if (saved) this.#closeUntil(saved.catch(this.#failed), next);
    else next();
  }

  /** Runs `work` in its turn. Meanwhile no result is delivered, and no change reaches the store or a mount. */
  hold(work: () => Promise<void>): Promise<void> {
    return new Promise((resolve, reject) => this.pass(() => this.#closeUntil(work().catch(reject), resolve)));
  }

  kernelLeft(): void {
    this.mounts?.reset(this.#failed);
  }

  /** A call notes this when it begins, and gives it to `failureSince` when it ends. */
  get mark(): number {
    return this.#reportedCount;
  }

  /** Why saves failed during a call, or before it with nobody to tell. The caller must report that. */
  failureSince(mark: number): SandboxError | undefined {
    if (this.#failureCount <= mark) return undefined;
    this.#reportedCount = this.#failureCount;
    const failures = this.#latestFailures;
    const [first] = failures;
    const code = failures.some((failure) => failure instanceof SandboxError && failure.code === 'CONFLICT')
      ? 'CONFLICT'
      : 'WRITE_FAILED';
    const cause = first instanceof SandboxError ? first.cause : first;
    return new SandboxError(code, [...new Set(failures.map(messageOf))].join('; '), { cause });
  }

  async idle(): Promise<void> {
    while (this.#saving) await this.#saving;
  }

  #closeUntil(done: Promise<void>, next: () => void): void {
    this.#saving = done.then(() => {
      const waiting = this.#waiting;
      this.#saving = undefined;
      this.#waiting = [];
      for (const step of [next, ...waiting]) this.pass(step);
    });
  }

  readonly #failed = (reason: unknown): void => {
    if (this.#reportedCount === this.#failureCount++) this.#latestFailures = [];
    if (this.#latestFailures.length < MAX_FAILURES_NAMED) this.#latestFailures.push(reason);
  };
}

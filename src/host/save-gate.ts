import { messageOf, SandboxError } from '../base/errors.ts';
import type { Journal } from '../fs/journal.ts';

/** Puts a journal somewhere that outlasts the sandbox. Until its promise settles, the host's copy stands still. */
export type Saver = (journal: Journal) => Promise<void> | undefined;

/** Holds a sandbox's results back until the changes that came with them have been saved. */
export class SaveGate {
  readonly savers: Saver[] = [];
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

  /** Saves a journal, and then runs `next` ahead of all that waits. */
  save(journal: Journal, next: () => void): void {
    const saves = this.savers.flatMap((saver) => saver(journal) ?? []);
    if (saves.length === 0) {
      next();
      return;
    }
    this.#saving = Promise.allSettled(saves).then((outcomes) => {
      for (const outcome of outcomes) if (outcome.status === 'rejected') this.#failed(outcome.reason);
      const waiting = this.#waiting;
      this.#saving = undefined;
      this.#waiting = [];
      for (const step of [next, ...waiting]) this.pass(step);
    });
  }

  /** A call notes this when it begins, and gives it to `failureSince` when it ends. */
  get mark(): number {
    return this.#reportedCount;
  }

  /** Why saves failed during a call, or before it with nobody to tell. The caller must report them. */
  failureSince(mark: number): SandboxError | undefined {
    if (this.#failureCount <= mark) return undefined;
    this.#reportedCount = this.#failureCount;
    const failures = this.#latestFailures;
    return new SandboxError('WRITE_FAILED', [...new Set(failures.map(messageOf))].join('; '), { cause: failures[0] });
  }

  async idle(): Promise<void> {
    while (this.#saving) await this.#saving;
  }

  #failed(reason: unknown): void {
    if (this.#reportedCount === this.#failureCount++) this.#latestFailures = [];
    this.#latestFailures.push(reason);
  }
}

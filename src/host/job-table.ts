import type { SandboxError } from '../base/errors.ts';
import type { ResumedJob } from '../protocol/live.ts';
import type { JobEvents } from '../protocol/slot.ts';

export interface JobListener extends Partial<JobEvents> {
  /** The first process has ended and nothing holds the output open. Nothing follows this or `lost`. */
  finished(): void;
  lost(loss: SandboxError): void;
  /** A program or file that one of its processes needs cannot be fetched, which no script could explain. */
  loadFailed(error: SandboxError): void;
}

interface RunningJob {
  readonly listener: JobListener;
  /** The exit and the ends of the output streams that have yet to come. */
  pendingEvents: number;
  awaited: boolean;
}

/** The jobs of one sandbox that the host listens to, by their numbers. */
export class JobTable {
  readonly #jobs = new Map<number, RunningJob>();

  get size(): number {
    return this.#jobs.size;
  }

  get isAwaited(): boolean {
    for (const { awaited } of this.#jobs.values()) if (awaited) return true;
    return false;
  }

  /** A job with a keyboard has one output stream, and any other has two. */
  add(id: number, listener: JobListener, hasKeyboard: boolean, awaited: boolean): void {
    this.#jobs.set(id, { listener, pendingEvents: hasKeyboard ? 2 : 3, awaited });
  }

  /** Listens to a job that was resumed. Nobody waits for it yet. */
  adopt({ id, kind }: ResumedJob, listener: JobListener): number {
    this.add(id, listener, kind === 'shell', false);
    return id;
  }

  listenerOf(id: number): JobListener | undefined {
    return this.#jobs.get(id)?.listener;
  }

  setAwaited(id: number, awaited: boolean): void {
    const job = this.#jobs.get(id);
    if (job) job.awaited = awaited;
  }

  tell(id: number, name: keyof JobEvents, args: unknown[]): void {
    const job = this.#jobs.get(id);
    if (!job) return;
    (job.listener[name] as ((...args: unknown[]) => void) | undefined)?.(...args);
    if (name === 'exited' || name === 'outputEnded') job.pendingEvents--;
    if ((name === 'refused' || job.pendingEvents === 0) && this.#jobs.delete(id)) job.listener.finished();
  }

  take(id: number): JobListener | undefined {
    const listener = this.listenerOf(id);
    this.#jobs.delete(id);
    return listener;
  }

  takeAll(): JobListener[] {
    const listeners = [...this.#jobs.values()].map(({ listener }) => listener);
    this.#jobs.clear();
    return listeners;
  }
}

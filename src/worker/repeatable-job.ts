import type { Saved } from '../kernel/state/saved.ts';
import { WaitQueue } from '../kernel/wait-queue.ts';
import { type JobEvents, type OutputFd, STDERR, STDOUT } from '../protocol/slot.ts';
import { HostedJob } from './hosted-job.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';
import type { Holder, RepeatableRun } from './repeatable-run.ts';

/**
 * What `spawn` starts in a deterministic sandbox. The host says when it waits for it. When the host falls behind with the
 * output, the whole sandbox waits, since holding back the writer alone would change the order of events.
 */
export class RepeatableJob extends HostedJob implements Holder {
  /** The streams that have a reader. The host takes the others as they come. */
  readonly claimed = new Set<OutputFd>();
  readonly #sent = { [STDOUT]: 0, [STDERR]: 0 };
  readonly #changed = new WaitQueue();
  readonly #run = this.sandbox.repeatable as RepeatableRun;
  #waits = 0;
  #live = false;

  get holds(): boolean {
    for (const output of this.outputs.values()) if (output.overdrawn) return true;
    return false;
  }

  letGo(): void {
    this.#live = this.claimed.size > 0;
  }

  override start(): void {
    super.start();
    this.#run.portOpened = false;
    this.#hold();
  }

  override revive(saved: Saved): void {
    super.revive(saved);
    if (this.outputs.size > 0) this.#hold();
  }

  #hold(): void {
    this.#run.holders.add(this);
    // Other calls must not have to wait for a reader that may never read on.
    for (const [stream, output] of this.outputs)
      output.overdraws = (): boolean =>
        !this.claimed.has(stream) ||
        (!this.#live && this.sandbox.awaited === this.#waits && this.sandbox.agents.size === 0);
  }

  /** The sandbox runs until the stream has more than the host has received, or without one until the program ends. */
  wait(stream?: OutputFd, received = 0): Promise<unknown> {
    this.#waits++;
    return this.sandbox.until(this.#changed, true, () => {
      const over = stream ? this.#sent[stream] > received || !this.outputs.has(stream) : this.leader.exited;
      this.#waits -= Number(over);
      return over || undefined;
    });
  }

  protected override tell<Name extends keyof JobEvents>(name: Name, ...args: Parameters<JobEvents[Name]>): void {
    super.tell(name, ...args);
    if (name !== 'started') return;
    this.awaited = false;
    this.#run.settle();
  }

  protected override acknowledge<Name extends keyof JobEvents>(name: Name, ...args: Parameters<JobEvents[Name]>): void {
    super.acknowledge(name, ...args);
    this.#changed.wakeAll();
    if (this.outputs.size === 0) this.#run.holders.delete(this);
  }

  protected override receive(stream: OutputFd, source: Uint8Array, at: number, count: number): void {
    super.receive(stream, source, at, count);
    this.#sent[stream] += count;
    this.#run.wrote(count);
    this.#changed.wakeAll();
  }
}

const jobOf = ({ jobs }: HostedSandbox, id: number): RepeatableJob | undefined =>
  jobs.get(id) as RepeatableJob | undefined;

/** Only deterministic sandboxes get these. */
export const repeatableCalls = {
  awaitJob: (sandbox: HostedSandbox, id: number, stream?: OutputFd, received?: number): unknown =>
    jobOf(sandbox, id)?.wait(stream, received),

  claimOutput: (sandbox: HostedSandbox, id: number, stream: OutputFd): void =>
    void jobOf(sandbox, id)?.claimed.add(stream),

  awaitPort: ({ repeatable }: HostedSandbox): void => repeatable?.settleUntilPort(),
};

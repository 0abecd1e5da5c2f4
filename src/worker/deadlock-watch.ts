import { ConduitEnd, Pipe } from '../kernel/files/pipe.ts';
import { awaitedFiles, describeWaits } from '../kernel/proc/waits.ts';
import type { Process } from '../kernel/process/process.ts';
import { CommandTask } from './command-task.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';

/** In real time. The host may be about to make a call that frees the script, such as a write to its FIFO. */
const GRACE_MS = 200;

/** Only a pipe is sure to be out of the host's reach. Its input, a port, a terminal or a watch may yet have news. */
const hostMayWake = (process: Process): boolean =>
  (process.task instanceof CommandTask && process.task.mayAct) ||
  awaitedFiles(process).some((file) => !(file instanceof ConduitEnd && file.conduit instanceof Pipe));

/** Fails the scripts of a deterministic sandbox in which nothing can ever run again. */
export class DeadlockWatch {
  #cancel: (() => void) | undefined;

  constructor(readonly sandbox: HostedSandbox) {}

  /** Called after each turn. */
  check(busy: boolean): void {
    const { sandbox } = this;
    this.close();
    if (busy || sandbox.awaited === 0 || !this.#isStuck) return;
    // Whoever has spawned a program or started a shell can still signal it.
    const scripts = [...sandbox.jobs.values()].filter((job) => job.isAwaited && job.spec.output === 'captured');
    const fail = (): void => {
      for (const job of scripts) job.stuck(describeWaits(sandbox.kernel));
    };
    if (scripts.length > 0) this.#cancel = sandbox.slot.loop.after(GRACE_MS, () => sandbox.turn(fail), true);
  }

  close(): void {
    this.#cancel?.();
    this.#cancel = undefined;
  }

  get #isStuck(): boolean {
    const { kernel, sockets, waitsForHost, paused } = this.sandbox;
    if (kernel.runQueue.hasWork || kernel.timers.nextDeadline < Infinity) return false;
    if (waitsForHost || paused || kernel.sources.pending || sockets.ends.size > 0) return false;
    return ![...kernel.processes.values()].some(hostMayWake);
  }
}

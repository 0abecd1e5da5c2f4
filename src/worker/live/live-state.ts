import type { Process } from '../../kernel/process/process.ts';
import { type Blobs, makePatch } from '../../protocol/patches.ts';
import type { HostedSandbox } from '../hosted-sandbox.ts';
import { RemoteShellTask } from '../shell/remote-shell-task.ts';
import type { Arrival } from './resuming.ts';
import { blobsOf, clockOf, graphOf } from './saving.ts';

/** A live store starts afresh once its patches hold this much more than twice the first. */
const SLACK_BYTES = 512 * 1024;

/** A mount's host has been asked for a change on its behalf, which a copy must not ask for again. */
const awaitsChange = ({ threads }: Process): boolean =>
  threads.some(({ call }) => typeof call?.mountOutcome === 'string');

/** What a sandbox keeps in order to be saved, and to be resumed. */
export class LiveState {
  /** While it is paused no process runs. Calls wait, until it is ready to be saved or has been resumed. */
  pause: 'saving' | 'resuming' | 'ending' | undefined;
  /** A fork's processes, until the host has made its files ready for them. */
  arrival: Arrival | undefined;
  carryOn: (() => void) | undefined;
  /** For a live store: whether a process has run since the last patch. */
  hasChanges = false;
  #stored: { readonly blobs: Blobs; room: number } | undefined;

  constructor(readonly sandbox: HostedSandbox) {}

  beginSaving(): void {
    this.pause = 'saving';
    for (const { task } of this.sandbox.kernel.processes.values())
      if (task instanceof RemoteShellTask) task.askForState();
  }

  get takesCalls(): boolean {
    if (this.pause !== 'saving') return !this.pause;
    const isAtWork = (process: Process): boolean =>
      (process.task instanceof RemoteShellTask && !process.task.state) || awaitsChange(process);
    return ![...this.sandbox.kernel.processes.values()].some(isAtWork);
  }

  /** All the processes, as one patch. */
  save(outlasts: boolean): Uint8Array {
    const { sandbox } = this;
    return makePatch(clockOf(sandbox), blobsOf(sandbox, graphOf(sandbox), outlasts));
  }

  /** For a live store: how the processes have changed since the last. */
  takePatch(): Uint8Array {
    const { sandbox } = this;
    const before = this.#stored && this.#stored.room > 0 ? this.#stored : undefined;
    const blobs = blobsOf(sandbox, graphOf(sandbox), true);
    const patch = makePatch(clockOf(sandbox), blobs, before?.blobs);
    this.#stored = { blobs, room: before ? before.room - patch.length : patch.length + SLACK_BYTES };
    this.hasChanges = false;
    return patch;
  }
}

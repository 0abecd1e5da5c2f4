import { PortedGuest } from '../../abi/ported/guest.ts';
import { atOnce } from '../../base/slices.ts';
import type { Process } from '../../kernel/process/process.ts';
import { type Blobs, makePatch } from '../../protocol/patches.ts';
import type { Notices } from '../../protocol/slot.ts';
import type { HostedSandbox } from '../hosted-sandbox.ts';
import type { ArrivingJobs } from './job-kinds.ts';
import type { Arrival } from './resuming.ts';
import { blobsOf, clockOf, graphOf } from './saving.ts';

/** A live store starts afresh once its patches hold this much more than twice the first. */
const SLACK_BYTES = 512 * 1024;
/** So that a large process which is busy spends about a tenth of its time on being stored. */
const REST_MS_PER_BYTE = 1e-5;
const RESUMED_REST_MS = 200;

/** A mount's host has been asked for a change on its behalf, which a copy must not ask for again. */
const awaitsChange = ({ threads }: Process): boolean =>
  threads.some(({ call }) => typeof call?.mountOutcome === 'string');

/** What a sandbox keeps in order to be saved, and to be resumed. */
export class LiveState {
  /** While it is paused no process runs. Calls wait until it is ready for `saving`, or until the host lets it go on. */
  pause: 'saving' | 'held' | 'resuming' | 'ending' | undefined;
  /** A fork's processes, until the host has made its files ready for them. */
  arrival: Arrival | undefined;
  arrivingJobs: ArrivingJobs | undefined;
  carryOn: (() => void) | undefined;
  /** For a live store: whether a process has run, or a call has changed one, since the last patch. */
  hasChanges = false;
  notices: Notices = [];
  /** No process runs, though calls are served. */
  standsStill = false;
  #steps = 0;
  #stop: { readonly at: number; readonly reached: (steps: number) => void } | undefined;
  #restsUntil = 0;
  #stored: { readonly blobs: Blobs; room: number } | undefined;

  constructor(readonly sandbox: HostedSandbox) {}

  /** One of its processes has run. */
  stepped(): void {
    this.hasChanges = true;
    this.#steps++;
    if (!this.#stop || this.#steps < this.#stop.at) return;
    // A sandbox that is settling takes no call, and one without a job has given its result.
    if (this.sandbox.repeatable?.settling || this.sandbox.jobs.size === 0) return;
    this.standsStill = true;
    this.#stop.reached(this.#steps);
  }

  /** Resolves to how many steps its processes have made in all. */
  standStillAfter(steps: number): Promise<number> | number {
    if (steps > 0) return new Promise((reached) => (this.#stop = { at: this.#steps + steps, reached }));
    this.standsStill = true;
    return this.#steps;
  }

  beginSaving(): void {
    const tasks = [...this.sandbox.kernel.processes.values()].map(({ task }) => task);
    const guests = tasks.filter((task) => task instanceof PortedGuest && task.isLarge) as PortedGuest[];
    this.pause = 'saving';
    for (const task of this.sandbox.remoteTasks) task.recall();
    if (guests.length === 0) return;
    // One that cannot be copied ahead fails when it is saved.
    this.sandbox
      .perform(function* () {
        for (const guest of guests) yield* guest.copyAhead();
      })
      .catch(() => {});
  }

  goOn(): void {
    this.pause = undefined;
    for (const { task } of this.sandbox.kernel.processes.values()) if (task instanceof PortedGuest) task.dropCopy();
  }

  /** For a live store, which holds these processes already: whoever waits to attach to them goes first. */
  restAfterResuming(): void {
    this.#restsUntil = this.sandbox.slot.loop.preciseNow() + RESUMED_REST_MS;
  }

  /** For a live store: the earliest time for a patch that no result needs, if one is wanted. */
  get patchAt(): number | undefined {
    return this.hasChanges ? this.#restsUntil : undefined;
  }

  get takesCalls(): boolean {
    if (this.pause !== 'saving') return !this.pause;
    const { remoteTasks, kernel } = this.sandbox;
    return remoteTasks.size === 0 && ![...kernel.processes.values()].some(awaitsChange);
  }

  /** For a live store: how the processes have changed since the last. */
  takePatch(): Uint8Array {
    const { sandbox } = this;
    const before = this.#stored && this.#stored.room > 0 ? this.#stored : undefined;
    const blobs = blobsOf(sandbox, graphOf(sandbox), true);
    const patch = atOnce(makePatch(clockOf(sandbox), blobs, before?.blobs));
    const compared = [...blobs].reduce(
      (total, [name, blob]) => total + (blob === before?.blobs.get(name) ? 0 : blob.length),
      0,
    );
    this.#restsUntil = sandbox.slot.loop.preciseNow() + compared * REST_MS_PER_BYTE;
    this.#stored = { blobs, room: before ? before.room - patch.length : patch.length + SLACK_BYTES };
    this.hasChanges = false;
    return patch;
  }
}

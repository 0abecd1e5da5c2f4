import { messageOf } from '../../base/errors.ts';
import { atOnce } from '../../base/slices.ts';
import { pathOf } from '../../fs/locate.ts';
import type { Volume } from '../../fs/volume.ts';
import { INIT_PID } from '../../kernel/kernel.ts';
import type { Process } from '../../kernel/process/process.ts';
import type { Graph } from '../../kernel/state/graph.ts';
import { Unsound } from '../../kernel/state/saved.ts';
import type { WindowSize } from '../../kernel/terminal/terminal.ts';
import type { ProcessRow, Resumed, ResumeRefusal, Resuming } from '../../protocol/live.ts';
import { makePatch } from '../../protocol/patches.ts';
import type { Carried, Notices } from '../../protocol/slot.ts';
import type { HostedSandbox } from '../hosted-sandbox.ts';
import { Moving } from '../outbox.ts';
import { HostedShell } from '../shell/hosted-shell.ts';
import { type Arrival, arrivalIn, resume } from './resuming.ts';
import { blobsOf, clockOf, graphOf } from './saving.ts';

function rowOf({ pid, parent, argv, volume, cwd, exited, stopped, isRunning }: Process): ProcessRow {
  const state = exited ? 'zombie' : stopped ? 'stopped' : isRunning ? 'running' : 'sleeping';
  return { pid, ppid: parent?.pid ?? INIT_PID, argv, cwd: exited ? '' : (pathOf(volume, cwd) ?? ''), state };
}

/** The kinds that would not be the same after a move. */
const BOUND = ['command', 'visitingShell', 'digest', 'plain', 'repeatableJob'];

const isBound = ({ objects }: Graph): boolean => objects.some(([kind]) => BOUND.includes(kind));

export const liveCalls = {
  processes: ({ kernel }: HostedSandbox): ProcessRow[] => [...kernel.processes.values()].map(rowOf),

  /** The host's next call must be `save`, or a `fork` that is live. */
  pause: ({ live }: HostedSandbox): void => live.beginSaving(),

  /**
   * The reply's journal brings the host's copy to the same moment, and the files come only where it keeps none. The
   * sandbox stands still until `carryOn`.
   */
  save(
    sandbox: HostedSandbox,
    outlasts: boolean,
  ): Promise<Moving<{ carried: Carried; files?: Volume; patches: Uint8Array }>> {
    const { live, kernel, settings } = sandbox;
    live.pause = 'held';
    return sandbox.perform(function* () {
      const [{ carried }, clock] = [sandbox, clockOf(sandbox)];
      const files = settings.journaled ? undefined : kernel.volume.forkWithOrphans();
      const patches = yield* makePatch(clock, blobsOf(sandbox, graphOf(sandbox), outlasts || settings.live === true));
      return new Moving({ carried, files, patches }, [patches]);
    });
  },

  /** Gives its processes for another slot and stands still, if a neighbour is at work and they are quick to move. */
  leave(sandbox: HostedSandbox, maxBytes: number): Moving<{ carried: Carried; patches: Uint8Array }> | undefined {
    const { kernel, slot, sockets, live } = sandbox;
    const isCrowded = [...slot.sandboxes.values()].some((other) => other !== sandbox && other.kernel.runQueue.hasWork);
    const isFree = sandbox.remoteTasks.size + sockets.ends.size + sandbox.unfetched.size === 0 && !sandbox.waitsForHost;
    const graph = isCrowded && isFree && kernel.memory.used <= maxBytes ? graphOf(sandbox) : undefined;
    if (!graph || isBound(graph)) return undefined;
    live.pause = 'held';
    const patches = atOnce(makePatch(clockOf(sandbox), blobsOf(sandbox, graph, false)));
    return new Moving({ carried: sandbox.carried, patches }, [patches]);
  },

  /** Without patches, it is a live fork. Unless it is refused, `carryOn` must follow. */
  resume(
    sandbox: HostedSandbox,
    patches: Uint8Array | undefined,
    how: Resuming,
    firstJob: number,
  ): Promise<Resumed | ResumeRefusal> {
    const { live, kernel } = sandbox;
    live.pause = 'resuming';
    const work = sandbox.perform(function* (agent) {
      const arrival = patches ? yield* arrivalIn(patches, kernel.limits.memoryBytes) : (live.arrival as Arrival);
      live.arrival = undefined;
      const [resumed, carryOn] = yield* resume(sandbox, agent, arrival, how, firstJob);
      live.carryOn = carryOn;
      if (how === 'store') live.restAfterResuming();
      return resumed;
    });
    // Bytes that nobody vouches for can make anything fail.
    return work.catch((error) => ({
      refusal: messageOf(error),
      limit: error instanceof Unsound ? error.limit : undefined,
    }));
  },

  carryOn({ live, kernel }: HostedSandbox): void {
    if (live.pause === 'ending') return;
    live.goOn();
    kernel.volume.dropOrphans();
    live.carryOn?.();
    live.carryOn = undefined;
  },

  setNotices({ live }: HostedSandbox, notices: Notices): void {
    live.notices = notices;
    live.hasChanges = true;
  },

  attachShell({ jobs }: HostedSandbox, id: number, size: Partial<WindowSize>): boolean {
    const job = jobs.get(id);
    return job instanceof HostedShell && job.attach(size);
  },
};

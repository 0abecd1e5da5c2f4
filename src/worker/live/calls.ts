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
import { HostedSession } from '../hosted-session.ts';
import { Moving } from '../outbox.ts';
import { HostedShell } from '../shell/hosted-shell.ts';
import { resume } from './resuming.ts';
import { blobsOf, clockOf, graphOf } from './saving.ts';

function rowOf({ pid, parent, argv, volume, cwd, exited, stopped, isRunning }: Process): ProcessRow {
  const state = exited ? 'zombie' : stopped ? 'stopped' : isRunning ? 'running' : 'sleeping';
  return { pid, ppid: parent?.pid ?? INIT_PID, argv, cwd: exited ? '' : (pathOf(volume, cwd) ?? ''), state };
}

/** The kinds that would not be the same after a move. */
const BOUND = ['command', 'visitingShell', 'digest', 'plain', 'repeatableJob'];

const isBound = ({ objects }: Graph): boolean => objects.some(([kind]) => BOUND.includes(kind));

/** Whether the host has something under way in it that is not saved. */
const servesHost = ({ remoteTasks, sockets, unfetched, waitsForHost, jobs }: HostedSandbox): boolean =>
  remoteTasks.size + sockets.ends.size + unfetched.size > 0 ||
  waitsForHost ||
  [...jobs.values()].some((job) => job instanceof HostedSession && job.holdsScriptBack);

export interface SavedMoment {
  readonly carried: Carried;
  readonly patches: Uint8Array;
  readonly files?: Volume;
}

export const liveCalls = {
  processes: ({ kernel }: HostedSandbox): ProcessRow[] => [...kernel.processes.values()].map(rowOf),

  /** The host's next call must be `save`, or a `fork` that is live. */
  pause: ({ live }: HostedSandbox): void => live.beginSaving(),

  /**
   * The reply's journal brings the host's copy to the same moment, and the files come only where it keeps none. The
   * sandbox stands still until `carryOn`. With `keptAs`, the slot keeps the same files under that key.
   */
  save(sandbox: HostedSandbox, outlasts: boolean, keptAs: number): Promise<Moving<SavedMoment>> {
    const { live, kernel, settings, slot, installed } = sandbox;
    live.pause = 'held';
    // A load or a call on files may still change them, until the reply's journal is taken.
    const reply = (saved: SavedMoment): SavedMoment => {
      sandbox.holdProcesses();
      if (keptAs) slot.keptFiles.set(keptAs, { installed, volume: kernel.volume.forkWithOrphans() });
      return settings.journaled ? saved : { ...saved, files: kernel.volume.forkWithOrphans() };
    };
    return sandbox.perform(function* () {
      const [{ carried }, clock] = [sandbox, clockOf(sandbox)];
      const patches = yield* makePatch(clock, blobsOf(sandbox, graphOf(sandbox), outlasts || settings.live === true));
      return new Moving(() => reply({ carried, patches }), [patches]);
    });
  },

  /** Gives its processes for another slot and stands still, if a neighbour is at work and they are quick to move. */
  leave(sandbox: HostedSandbox, maxBytes: number): Moving<SavedMoment> | undefined {
    const { kernel, slot, live } = sandbox;
    const isCrowded = [...slot.sandboxes.values()].some((other) => other !== sandbox && other.kernel.runQueue.hasWork);
    const graph = isCrowded && !servesHost(sandbox) && kernel.memory.used <= maxBytes ? graphOf(sandbox) : undefined;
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
    const work = sandbox.perform((agent) => resume(sandbox, agent, patches, how, firstJob));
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

  standStillAfter: ({ live }: HostedSandbox, steps: number): Promise<number> | number => live.standStillAfter(steps),

  setNotices({ live }: HostedSandbox, notices: Notices): void {
    live.notices = notices;
    live.hasChanges = true;
  },

  attachShell({ jobs }: HostedSandbox, id: number, size: Partial<WindowSize>): boolean {
    const job = jobs.get(id);
    return job instanceof HostedShell && job.attach(size);
  },
};

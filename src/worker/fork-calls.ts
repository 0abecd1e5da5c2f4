import type { ByteString } from '../base/bytes.ts';
import { layOver } from '../fs/image/lay-over.ts';
import type { Volume } from '../fs/volume.ts';
import { headStart } from '../kernel/clock.ts';
import { HostAgent } from '../kernel/process/routines.ts';
import type { Resumed } from '../protocol/live.ts';
import type { Carried, Determinism, SandboxSettings, Toolset } from '../protocol/slot.ts';
import { HostedSandbox } from './hosted-sandbox.ts';
import { resume } from './live/resuming.ts';
import { clockOf, graphOf } from './live/saving.ts';

/**
 * With another seed, a fork draws from the start and its clock goes on. With another epoch, its clock starts there, unless
 * it has processes, whose timers count on it.
 */
function carriedOver(
  carried: Carried,
  from: Determinism | undefined,
  to: Determinism | undefined,
  isLive: boolean,
): Carried {
  if (!to || (to.seed === from?.seed && to.epoch === from.epoch)) return carried;
  const elapsed = (isLive || to.epoch === from?.epoch ? Math.ceil(carried.elapsed) : 0) + headStart(to.seed);
  if (to.seed === from?.seed) return { ...carried, elapsed };
  return { ...carried, elapsed, drawn: 0, counters: { ...carried.counters, scheduleDraws: 0 } };
}

/** Gives nothing if the processes need something of the host, or are refused. The copy must then be closed. */
function resumeAtOnce(copy: HostedSandbox, firstJob: number): Resumed | undefined {
  const agent = new HostAgent(copy.kernel, () => {});
  let resumed: Resumed | undefined;
  agent.perform(
    resume(copy, agent, undefined, 'copy', firstJob),
    (outcome) => (resumed = outcome),
    () => {},
  );
  copy.kernel.memory.share?.update();
  return resumed;
}

export interface ForkOrder {
  readonly id: number;
  readonly settings: SandboxSettings;
  /** Given if its programs differ. */
  readonly toolset: Toolset | undefined;
  readonly isLive: boolean;
  /** Given if the processes may be resumed at once, which saves a call. */
  readonly firstJob: number | undefined;
}

export const forkCalls = {
  /** Opens a copy in this slot. A path is `layOver`'s refusal. */
  fork(sandbox: HostedSandbox, order: ForkOrder): { carried: Carried; resumed?: Resumed } | ByteString {
    const { id, settings, toolset, isLive, firstJob } = order;
    const { slot, post, kernel, allowance, live } = sandbox;
    sandbox.holdProcesses();
    const arrival = isLive
      ? { clock: clockOf(sandbox), graph: graphOf(sandbox), processes: [], sessions: [] }
      : undefined;
    if (isLive) live.goOn();
    const installed = toolset ? slot.installForFork(toolset) : sandbox.installed;
    const files = layOver(kernel.volume, installed.image.inodes);
    if (typeof files === 'string') return files;
    if (!isLive) files.dropOrphans();
    const carried = carriedOver(sandbox.carried, sandbox.settings.deterministic, settings.deterministic, isLive);
    const open = (volume: Volume): HostedSandbox => {
      const copy = new HostedSandbox(slot, id, post, settings, installed, volume, carried, allowance);
      copy.live.arrival = arrival;
      slot.sandboxes.set(id, copy);
      return copy;
    };
    if (firstJob !== undefined) {
      const copy = open(files.forkWithOrphans());
      const resumed = resumeAtOnce(copy, firstJob);
      if (resumed) return { carried, resumed };
      copy.close();
    }
    open(files);
    return { carried };
  },
};

import type { ByteString } from '../base/bytes.ts';
import { layOver } from '../fs/image/lay-over.ts';
import { headStart } from '../kernel/clock.ts';
import type { Carried, Determinism, SandboxSettings, Toolset } from '../protocol/slot.ts';
import { HostedSandbox } from './hosted-sandbox.ts';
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

export const forkCalls = {
  /** Opens a copy in this slot, with `toolset` if its programs differ. A path is `layOver`'s refusal. */
  fork(
    sandbox: HostedSandbox,
    id: number,
    settings: SandboxSettings,
    toolset: Toolset | undefined,
    isLive: boolean,
  ): Carried | ByteString {
    const { slot, post, kernel, allowance, live } = sandbox;
    sandbox.holdProcesses();
    const arrival = isLive
      ? { clock: clockOf(sandbox), graph: graphOf(sandbox), processes: [], sessions: [] }
      : undefined;
    if (isLive) live.goOn();
    const installed = toolset ? slot.installForFork(toolset) : sandbox.installed;
    const volume = layOver(kernel.volume, installed.image.inodes);
    if (typeof volume === 'string') return volume;
    if (!isLive) volume.dropOrphans();
    const carried = carriedOver(sandbox.carried, sandbox.settings.deterministic, settings.deterministic, isLive);
    const copy = new HostedSandbox(slot, id, post, settings, installed, volume, carried, allowance);
    copy.live.arrival = arrival;
    slot.sandboxes.set(id, copy);
    return carried;
  },
};

import type { ByteString } from '../base/bytes.ts';
import { layOver } from '../fs/image/lay-over.ts';
import type { Volume } from '../fs/volume.ts';
import { headStart } from '../kernel/clock.ts';
import type { Carried, Determinism, SandboxSettings, Toolset } from '../protocol/slot.ts';
import { copyCalls } from './copy-calls.ts';
import { HostedSandbox } from './hosted-sandbox.ts';

/** With another seed, a fork draws from the start and its clock goes on. With another epoch, its clock starts there. */
function carriedOver(carried: Carried, from: Determinism | undefined, to: Determinism | undefined): Carried {
  if (!to || (to.seed === from?.seed && to.epoch === from.epoch)) return carried;
  const elapsed = (to.epoch === from?.epoch ? Math.ceil(carried.elapsed) : 0) + headStart(to.seed);
  if (to.seed === from?.seed) return { ...carried, elapsed };
  return { ...carried, elapsed, drawn: 0, counters: { ...carried.counters, scheduleDraws: 0 } };
}

/** The calls that take a sandbox as it is at one moment. The reply's journal brings the host's copy to that state. */
export const forkCalls = {
  /** Opens a copy in this slot, with `toolset` if its programs differ. A path is `layOver`'s refusal. */
  fork(sandbox: HostedSandbox, id: number, settings: SandboxSettings, toolset?: Toolset): Carried | ByteString {
    const { slot, post, kernel, allowance } = sandbox;
    sandbox.holdProcesses();
    const installed = toolset ? slot.installForFork(toolset) : sandbox.installed;
    const volume = layOver(kernel.volume, installed.image.inodes);
    if (typeof volume === 'string') return volume;
    const carried = carriedOver(sandbox.carried, sandbox.settings.deterministic, settings.deterministic);
    slot.sandboxes.set(id, new HostedSandbox(slot, id, post, settings, installed, volume, carried, allowance));
    return carried;
  },

  /** The files come only from a sandbox of which the host keeps no copy. */
  checkpoint: (sandbox: HostedSandbox): { carried: Carried; files: Volume | undefined } => ({
    carried: sandbox.carried,
    files: copyCalls.copyFiles(sandbox),
  }),
};

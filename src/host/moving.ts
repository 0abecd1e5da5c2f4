import { messageOf } from '../base/errors.ts';
import type { ResultOf } from '../worker/calls.ts';
import { resumeProcesses } from './moments.ts';
import type { SandboxLink } from './sandbox-link.ts';
import type { SlotHandle } from './slot-handle.ts';

/** More would hold both slots for too long. */
const MAX_MOVED_BYTES = 32 * 1024 * 1024;
/** A sandbox with processes tries to move no more often than this. */
const STAY_MS = 250;

const staysUntil = new WeakMap<SandboxLink, number>();

/** Before work, a sandbox with processes moves rather than wait behind another. Calls are held meanwhile. */
export function leaveCrowdedSlot(link: SandboxLink): void {
  const { stay, hasProcesses } = link.residence;
  // The host's handles on mounted files could not go along.
  if (!hasProcesses || !stay?.hasActiveNeighbour || !link.isFree || link.settings.mounts) return;
  const now = link.pool.platform.loop.preciseNow();
  const to = now >= (staysUntil.get(link) ?? 0) && link.residence.betterSlot(stay.slot);
  if (!to) return;
  staysUntil.set(link, now + STAY_MS);
  const leaving = link.request('leave', [MAX_MOVED_BYTES]);
  const release = link.hold();
  void move(link, leaving, to).finally(release);
}

async function move(link: SandboxLink, leaving: Promise<ResultOf<'leave'>>, to: SlotHandle): Promise<void> {
  const left = await leaving.catch(() => undefined);
  if (!left || !link.slot) return;
  try {
    if (to.alive) {
      link.residence.openLive(left.carried, to);
      await resumeProcesses(link, left.patches, 'move');
    }
    link.send('carryOn');
  } catch (error) {
    if (link.slot === to) link.workerLost(`it could not take the processes: ${messageOf(error)}`);
  }
}

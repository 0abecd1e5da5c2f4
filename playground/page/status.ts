import type { Runtime, RuntimeStatus } from 'hermitsh';
import { byId, make } from './dom.ts';

const POLL_MS = 150;

function slotBadge(slot: RuntimeStatus['slots'][number] | undefined, index: number): HTMLElement {
  const state = slot ? `sandboxes: ${slot.sandboxes}, of which in use: ${slot.working}` : 'not started';
  const title = `Slot ${index + 1}, ${state}`;
  const className = `slot${slot ? ' started' : ''}${slot?.working ? ' working' : ''}`;
  return make('span', { className, title, role: 'img', ariaLabel: title }, String(slot?.sandboxes ?? '·'));
}

/** Keeps the footer's view of the slots and the queue up to date. */
export function showStatus(runtime: Runtime): void {
  let shown = '';
  setInterval(() => {
    const status = runtime.status();
    if (JSON.stringify(status) === shown) return;
    shown = JSON.stringify(status);
    const badges = Array.from({ length: status.maxSlots }, (_, index) => slotBadge(status.slots[index], index));
    byId('slots').replaceChildren('Slots', ...badges);
    byId('queue').textContent = `${status.running} running, ${status.queued} queued`;
  }, POLL_MS);
}

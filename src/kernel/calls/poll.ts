import { POLLERR, POLLHUP, POLLIN, POLLNVAL, POLLOUT, POLLRDNORM, POLLWRNORM } from '../../base/constants.ts';
import { BLOCKED, EINTR, EINVAL, type Errno } from '../../base/errno.ts';
import { MAX_DESCRIPTORS } from '../limits.ts';
import type { Process } from '../process/process.ts';
import { actOnSignals } from '../process/signal-delivery.ts';
import type { SignalSet } from '../process/signal-state.ts';

export interface PollRequest {
  readonly fd: number;
  readonly events: number;
}

function readiness(process: Process, { fd, events }: PollRequest): number {
  if (fd < 0) return 0;
  const state = process.descriptors.get(fd)?.poll();
  if (state === undefined) return POLLNVAL;
  const synonyms = (state & POLLIN ? POLLRDNORM : 0) | (state & POLLOUT ? POLLWRNORM : 0);
  return (state | synonyms) & (events | POLLERR | POLLHUP);
}

function pollOnce(process: Process, requests: readonly PollRequest[], timeoutMs: number): number[] | Errno {
  const ready = requests.map((request) => readiness(process, request));
  if (ready.some((events) => events !== 0)) return ready;
  const deadline = timeoutMs === 0 ? -Infinity : process.deadlineAfter(timeoutMs);
  if (process.kernel.clock.monotonic() >= deadline) return process.handlerDue && timeoutMs === 0 ? EINTR : ready;
  const result = process.block(undefined, deadline);
  if (result === BLOCKED) for (const { fd } of requests) process.sleep(process.descriptors.get(fd)?.changed);
  return result;
}

export const pollCalls = {
  /** Returns the events of each request. A negative timeout never ends. `mask` holds while it waits. */
  poll(process: Process, requests: readonly PollRequest[], timeoutMs: number, mask?: SignalSet): number[] | Errno {
    if (requests.length > MAX_DESCRIPTORS) return EINVAL;
    if (!mask) return pollOnce(process, requests, timeoutMs);
    process.signals.replaceMaskForCall(mask);
    actOnSignals(process);
    const result = process.exited ? EINTR : pollOnce(process, requests, timeoutMs);
    // After EINTR the old mask comes back when the handler has run.
    if (typeof result !== 'number') process.signals.restoreMask();
    return result;
  },
};

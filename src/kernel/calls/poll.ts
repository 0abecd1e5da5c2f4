import { POLLNVAL } from '../../base/constants.ts';
import { BLOCKED, EINTR, EINVAL, type Errno, isErrno } from '../../base/errno.ts';
import { eventsOf, type OpenFile } from '../files/open-file.ts';
import { MAX_DESCRIPTORS } from '../limits.ts';
import type { Process } from '../process/process.ts';
import { actOnSignals } from '../process/signal-delivery.ts';
import type { SignalSet } from '../process/signal-state.ts';

export interface PollRequest {
  readonly fd: number;
  readonly events: number;
}

/** Without a file, it has the events `fixed` at once. */
export interface FilePoll {
  readonly file?: OpenFile;
  readonly events: number;
  readonly fixed?: number;
}

const readiness = ({ file, events, fixed = 0 }: FilePoll): number => (file ? eventsOf(file, events) : fixed);

/** Waits until a file has events or the deadline has passed, and returns the events of each. */
export function pollFiles(process: Process, polls: readonly FilePoll[], deadline: number): number[] | Errno {
  const ready = polls.map(readiness);
  if (ready.some(Boolean) || process.kernel.clock.monotonic() >= deadline) return ready;
  const result = process.block(undefined, deadline);
  if (result === BLOCKED) for (const { file } of polls) process.sleep(file?.changed);
  return result;
}

function pollOnce(process: Process, requests: readonly PollRequest[], timeoutMs: number): number[] | Errno {
  const polls = requests.map(({ fd, events }) => ({
    file: process.descriptors.get(fd),
    events,
    fixed: fd < 0 ? 0 : POLLNVAL,
  }));
  if (timeoutMs !== 0) return pollFiles(process, polls, process.deadlineAfter(timeoutMs));
  const ready = polls.map(readiness);
  return process.handlerDue && !ready.some(Boolean) ? EINTR : ready;
}

/** Runs a wait with other signals blocked than usual. */
export function withMask<T extends object>(
  process: Process,
  mask: SignalSet | undefined,
  wait: () => T | Errno,
): T | Errno {
  if (!mask) return wait();
  process.signals.replaceMaskForCall(mask);
  actOnSignals(process);
  const result = process.exited ? EINTR : wait();
  // After EINTR the old mask comes back when the handler has run.
  if (!isErrno(result)) process.signals.restoreMask();
  return result;
}

export const pollCalls = {
  /** Returns the events of each request. A negative timeout never ends. `mask` holds while it waits. */
  poll(process: Process, requests: readonly PollRequest[], timeoutMs: number, mask?: SignalSet): number[] | Errno {
    if (requests.length > MAX_DESCRIPTORS) return EINVAL;
    return withMask(process, mask, () => pollOnce(process, requests, timeoutMs));
  },
};

import { SIGCONT, SIGKILL, SIGSTOP } from '../../base/constants.ts';
import { CONTINUED_STATUS, stoppedStatus } from '../../base/wait-status.ts';
import { isOrphanedGroup } from './groups.ts';
import { exitProcess, tellParent } from './lifecycle.ts';
import type { Process } from './process.ts';
import { includes, isStopSignal, mayTake, type SignalInfo } from './signal-state.ts';
import type { Thread } from './thread.ts';

export function sendSignal(target: Process, info: SignalInfo): void {
  const { signal } = info;
  const { signals } = target;
  if (target.exited) return;
  if (signal === SIGKILL) {
    exitProcess(target, SIGKILL);
    return;
  }
  if (isStopSignal(signal)) signals.discard((pending) => pending === SIGCONT);
  if (signal === SIGCONT) {
    signals.discard(isStopSignal);
    if (target.stopped) {
      target.stopped = false;
      tellParent(target, CONTINUED_STATUS);
      target.wake();
    }
  }
  const isBlocked = ({ masks }: Thread): boolean => includes(masks.blocked, signal);
  if (signals.disposition(signal) !== 'ignore' || target.threads.some(isBlocked)) signals.add(info);
  // A blocked signal may be what `sigwait` is waiting for.
  for (const thread of target.threads) if (thread.sleeping && isBlocked(thread)) thread.wake();
  actOnSignals(target);
}

/** Applies the default actions of signals that are pending and not blocked, and notes if a handler is due. */
export function actOnSignals(process: Process): void {
  if (process.signals.pending.length === 0) return;
  for (const thread of process.threads) actFor(thread);
}

function actFor(thread: Thread): void {
  const { process, masks } = thread;
  const { signals } = process;
  for (let info = signals.next('ignore', masks); info; info = signals.next('ignore', masks)) signals.take(info);
  if (process.stopped || process.exited) return;
  const fatal = signals.next('terminate', masks);
  if (fatal) {
    exitProcess(process, fatal.signal);
    return;
  }
  const stop = signals.next('stop', masks)?.signal;
  if (stop) {
    signals.discard(isStopSignal);
    // Nobody could continue an orphaned group, so job control leaves it running.
    if (stop === SIGSTOP || !isOrphanedGroup(process.kernel, process.pgid)) {
      process.stopped = process.attention = true;
      tellParent(process, stoppedStatus(stop));
      return;
    }
  }
  if (!signals.next('handle', masks)) return;
  // If another thread could still take them, this one's call might fail with EINTR for no handler.
  if (process.threads.length > 1) for (const info of signals.pending) if (mayTake(info, masks)) info.tid = masks.tid;
  process.attention = true;
  if (thread.sleeping) thread.wake();
}

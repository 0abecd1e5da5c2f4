import { SIGCONT, SIGKILL, SIGSTOP } from '../../base/constants.ts';
import { CONTINUED_STATUS, stoppedStatus } from '../../base/wait-status.ts';
import { isOrphanedGroup } from './groups.ts';
import { exitProcess, tellParent } from './lifecycle.ts';
import type { Process } from './process.ts';
import { isStopSignal, type SignalInfo } from './signal-state.ts';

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
  if (signals.blocks(signal) || signals.disposition(signal) !== 'ignore') signals.add(info);
  // A blocked signal may be what `sigwait` is waiting for.
  if (signals.blocks(signal) && target.sleeping) target.wake();
  actOnSignals(target);
}

/** Applies the default actions of signals that are pending and not blocked, and notes if a handler is due. */
export function actOnSignals(process: Process): void {
  const { signals } = process;
  if (signals.pending.length === 0 || process.stopped || process.exited) return;
  const fatal = signals.next('terminate');
  if (fatal) {
    exitProcess(process, fatal.signal);
    return;
  }
  if (signals.next('ignore'))
    signals.discard((signal) => !signals.blocks(signal) && signals.disposition(signal) === 'ignore');
  const stop = signals.next('stop')?.signal;
  if (stop) {
    signals.discard(isStopSignal);
    // Nobody could continue an orphaned group, so job control leaves it running.
    if (stop === SIGSTOP || !isOrphanedGroup(process.kernel, process.pgid)) {
      process.stopped = process.attention = true;
      tellParent(process, stoppedStatus(stop));
      return;
    }
  }
  if (!process.handlerDue) return;
  process.attention = true;
  if (process.sleeping) process.wake();
}

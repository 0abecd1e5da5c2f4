import { LAST_SIGNAL, SIGCONT, SIGKILL, SIGSTOP } from '../../base/constants.ts';
import { EAGAIN, EINVAL, EPERM, type Errno, ESRCH } from '../../base/errno.ts';
import { isOrIsRoot } from '../../fs/credentials.ts';
import { INIT_PID } from '../kernel.ts';
import type { Process } from '../process/process.ts';
import { actOnSignals } from '../process/signal-delivery.ts';
import {
  type Delivery,
  includes,
  NO_SIGNALS,
  type SignalAction,
  type SignalInfo,
  type SignalSet,
  setOf,
  union,
  without,
} from '../process/signal-state.ts';

const How = { block: 0, unblock: 1, set: 2 } as const;

export interface AlarmSetting {
  readonly remainingMs: number;
  readonly intervalMs: number;
}

function targetsOf(sender: Process, pid: number): Process[] {
  const { kernel } = sender;
  if (pid === -1) return [...kernel.processes.values()].filter((process) => process !== sender);
  if (pid <= 0) return kernel.group(pid === 0 ? sender.pgid : -pid);
  const target = kernel.processes.get(pid);
  return target ? [target] : [];
}

function maySignal(sender: Process, target: Process, signal: number): boolean {
  const { credentials } = sender;
  const { real, saved } = target.credentials.user;
  const isOwn = (id: number): boolean => id === credentials.user.real || isOrIsRoot(credentials, id);
  return (
    sender === target ||
    isOwn(real) ||
    isOwn(saved) ||
    (signal === SIGCONT && sender.posixSession === target.posixSession)
  );
}

export const signalCalls = {
  /** Returns the action from before. */
  sigaction(process: Process, signal: number, action?: SignalAction): SignalAction | Errno {
    if (signal < 1 || signal > LAST_SIGNAL || (action && (signal === SIGKILL || signal === SIGSTOP))) return EINVAL;
    const previous = process.signals.action(signal);
    if (action) {
      process.signals.setAction(signal, action);
      actOnSignals(process);
    }
    return previous;
  },

  /** Returns the mask from before. */
  sigprocmask(process: Process, how: number, set?: SignalSet): SignalSet | Errno {
    const { signals } = process;
    const previous = signals.mask;
    if (!set) return previous;
    if (how < How.block || how > How.set) return EINVAL;
    signals.mask = how === How.block ? union(previous, set) : how === How.unblock ? without(previous, set) : set;
    actOnSignals(process);
    return previous;
  },

  sigpending(process: Process): SignalSet {
    return process.signals.ownPending.reduce((set, { signal }) => union(set, setOf(signal)), NO_SIGNALS);
  },

  sigwait(process: Process, set: SignalSet, timeoutMs: number): SignalInfo | Errno {
    const info = process.signals.ownPending.find(({ signal }) => includes(set, signal));
    if (info) {
      process.signals.take(info);
      return info;
    }
    const deadline = process.deadlineAfter(timeoutMs);
    return process.kernel.clock.monotonic() >= deadline ? EAGAIN : process.block(undefined, deadline);
  },

  /** The next handler to run, or zero. */
  sigtake(process: Process): Delivery | 0 {
    const delivery = process.signals.takeForHandler();
    if (!delivery) process.signals.restoreMask();
    // What the new mask blocks may now be for another thread.
    if (process.threads.length > 1) actOnSignals(process);
    return delivery ?? 0;
  },

  kill(process: Process, pid: number, signal: number): Errno | 0 {
    if (signal < 0 || signal > LAST_SIGNAL) return EINVAL;
    if (pid === INIT_PID) return EPERM;
    const targets = targetsOf(process, pid);
    if (targets.length === 0) return ESRCH;
    const allowed = targets.filter((target) => maySignal(process, target, signal));
    if (signal !== 0) for (const target of allowed) target.signal(signal, process);
    return allowed.length > 0 || pid === -1 ? 0 : EPERM;
  },

  /** Returns the setting from before. */
  setitimer(process: Process, setting?: AlarmSetting): AlarmSetting | Errno {
    const { alarm } = process;
    const remainingMs = alarm ? Math.max(0.001, alarm.timer.deadline - process.kernel.clock.monotonic()) : 0;
    if (setting && !(setting.remainingMs >= 0 && setting.intervalMs >= 0)) return EINVAL;
    if (setting)
      process.setAlarm(
        setting.remainingMs ? process.kernel.clock.monotonic() + setting.remainingMs : undefined,
        setting.intervalMs,
      );
    return { remainingMs, intervalMs: alarm?.interval ?? 0 };
  },
};

import { type Errno, isErrno } from '../../base/errno.ts';
import type { SignalInfo, SignalSet } from '../../kernel/process/signal-state.ts';
import type { Guest } from '../guest.ts';
import type { GuestMemory, Pointer } from '../guest-memory.ts';

const DELIVERY_BYTES = 32;

const setAt = (memory: GuestMemory, at: Pointer): SignalSet => ({ low: memory.i32(at), high: memory.i32(at + 4) });
export const signalSetAt = (memory: GuestMemory, at: Pointer): SignalSet | undefined =>
  at ? setAt(memory, at) : undefined;

function setSignalSet(memory: GuestMemory, at: Pointer, set: SignalSet | Errno): Errno | 0 {
  if (isErrno(set)) return set;
  if (!at) return 0;
  memory.set32(at, set.low);
  memory.set32(at + 4, set.high);
  return 0;
}

function setInfo(memory: GuestMemory, delivery: Pointer, info: SignalInfo): number {
  memory.set32(delivery + 16, info.code);
  memory.set32(delivery + 20, info.senderPid);
  memory.set32(delivery + 24, info.senderUid);
  memory.set32(delivery + 28, info.status);
  return info.signal;
}

export const posixSignals = {
  sigaction({ calls, process, memory }: Guest, signal: number, set: Pointer, old: Pointer): Errno | 0 {
    const action = set
      ? { handler: memory.i32(set), flags: memory.i32(set + 4), mask: setAt(memory, set + 8) }
      : undefined;
    const previous = calls.sigaction(process, signal, action);
    if (isErrno(previous)) return previous;
    if (!old) return 0;
    memory.set32(old, previous.handler);
    memory.set32(old + 4, previous.flags);
    return setSignalSet(memory, old + 8, previous.mask);
  },

  sigprocmask: ({ calls, process, memory }: Guest, how: number, set: Pointer, old: Pointer): Errno | 0 =>
    setSignalSet(memory, old, calls.sigprocmask(process, how, signalSetAt(memory, set))),

  sigpending: ({ calls, process, memory }: Guest, out: Pointer): Errno | 0 =>
    setSignalSet(memory, out, calls.sigpending(process)),

  sigwait({ calls, process, memory }: Guest, set: Pointer, out: Pointer, timeoutMs: number): number | Errno {
    memory.check(out, DELIVERY_BYTES);
    const info = calls.sigwait(process, setAt(memory, set), timeoutMs);
    return isErrno(info) ? info : setInfo(memory, out, info);
  },

  sigtake({ calls, process, memory }: Guest, out: Pointer): number | Errno {
    memory.check(out, DELIVERY_BYTES);
    const delivery = calls.sigtake(process);
    if (delivery === 0 || isErrno(delivery)) return delivery;
    memory.set32(out, delivery.action.handler);
    memory.set32(out + 4, delivery.action.flags);
    setSignalSet(memory, out + 8, delivery.maskToRestore);
    return setInfo(memory, out, delivery);
  },

  kill: ({ calls, process }: Guest, pid: number, signal: number): Errno | 0 => calls.kill(process, pid, signal),

  setitimer({ calls, process, memory }: Guest, set: Pointer, old: Pointer): Errno | 0 {
    const previous = calls.setitimer(
      process,
      set ? { remainingMs: memory.f64(set), intervalMs: memory.f64(set + 8) } : undefined,
    );
    if (isErrno(previous)) return previous;
    if (!old) return 0;
    memory.setF64(old, previous.remainingMs);
    memory.setF64(old + 8, previous.intervalMs);
    return 0;
  },
};

import type { ByteString } from '../../base/bytes.ts';
import { type CallState, OpenFile } from '../files/open-file.ts';
import { type LockRequest, lockIn } from '../locks.ts';
import type { Sighting } from '../mounts/host-lookout.ts';
import type { Fields, Saved } from '../state/saved.ts';
import type { Timer } from '../timers.ts';
import type { Sleeper, WaitQueue } from '../wait-queue.ts';
import type { Verdict } from './consent.ts';
import type { Process } from './process.ts';
import { maskIn, NO_SIGNALS, type SignalMasks } from './signal-state.ts';

export interface ThreadCallState extends CallState {
  /** How much a long read has taken in its earlier steps. */
  taken?: number;
  deadline: number | undefined;
  awaitedLock?: LockRequest;
  /** Tells watches of a change that a mount's host has been asked to make. */
  announce?: () => void;
  sighting?: Sighting;
  /** What the supervisor has said of each file that an `execve` leads to. */
  verdicts?: readonly (readonly [subject: ByteString, verdict: Verdict])[];
  /** The word that it waits at. The lowest ticket is woken first. */
  futex?: { readonly address: number; readonly ticket: number; woken: boolean };
  /** No other thread of the process may run between its steps. */
  exclusive?: boolean;
  /** The rules of `kernel.faults` that have counted it. */
  passedFaults?: readonly number[];
  /** It has passed a point that the seed picks. */
  holdRank?: number;
  /** The buffer of a read that leaves the file's offset alone. */
  peeked?: Uint8Array;
}

/** An answer that the host still owes is left out, so the copy asks for itself. */
function saveCall(call: ThreadCallState): Fields {
  const { progress, opening, taken, deadline, awaitedLock, futex, mountOutcome, passedFaults, holdRank } = call;
  const outcome = typeof mountOutcome === 'string' ? undefined : mountOutcome;
  return { progress, opening, taken, deadline, awaitedLock, futex, outcome, passedFaults, holdRank };
}

function callIn(saved: Saved): ThreadCallState {
  const [awaited, futex] = [saved.recordIfAny('awaitedLock'), saved.recordIfAny('futex')];
  return {
    progress: saved.int('progress'),
    opening: saved.objectIfAny('opening', OpenFile)?.retain(),
    taken: saved.int('taken') || undefined,
    deadline: saved.numberIfAny('deadline', -Infinity),
    awaitedLock: awaited && { ino: awaited.int('ino'), lock: lockIn(awaited.record('lock')) },
    futex: futex && { address: futex.word('address'), ticket: futex.int('ticket'), woken: futex.flag('woken') },
    passedFaults: saved.words('passedFaults'),
    holdRank: saved.numberIfAny('holdRank'),
    mountOutcome: saved.has('outcome') ? saved.errno('outcome') : undefined,
  };
}

/** What each thread of a process has to itself: its signal masks, and the call that it waits in. */
export class Thread implements Sleeper {
  readonly masks: SignalMasks;
  sleeping = false;
  call: ThreadCallState | undefined = undefined;
  cpuMs = 0;
  #queues: WaitQueue[] = [];
  #wakeUp: Timer | undefined;

  constructor(
    readonly process: Process,
    tid: number,
  ) {
    this.masks = { tid, blocked: NO_SIGNALS, saved: undefined };
  }

  get tid(): number {
    return this.masks.tid;
  }

  /** What would wake it, besides a signal. */
  get awaited(): { readonly queues: readonly WaitQueue[]; readonly deadline: number | undefined } {
    return { queues: this.#queues, deadline: this.#wakeUp?.deadline };
  }

  sleep(queue: WaitQueue | undefined, deadline = Infinity): void {
    this.sleeping = true;
    if (deadline < (this.#wakeUp?.deadline ?? Infinity)) {
      const { timers } = this.process.kernel;
      timers.cancel(this.#wakeUp);
      this.#wakeUp = timers.add(deadline, () => this.wake());
    }
    if (!queue) return;
    queue.add(this);
    this.#queues.push(queue);
  }

  wake(): void {
    this.sleeping = false;
    while (this.#queues.length > 0) this.#queues.pop()?.remove(this);
    this.process.kernel.timers.cancel(this.#wakeUp);
    this.#wakeUp = undefined;
    this.process.schedule();
  }

  endCall(): void {
    if (!this.call) return;
    this.call.opening?.release();
    this.call.ended = true;
    this.call = undefined;
  }

  /** It will not run again. */
  end(): void {
    this.wake();
    this.endCall();
    this.process.kernel.laterThreads.delete(this.tid);
  }

  save(): Fields {
    const { process, masks, cpuMs, call } = this;
    const { deadline, order } = this.#wakeUp ?? {};
    const sleep = this.sleeping && { queues: new Set(this.#queues).size, deadline, order };
    return { process, ...masks, cpuMs, call: call && saveCall(call), sleep };
  }

  /** It wakes, and so makes its call again, if it waited for anything that was not saved. */
  revive(saved: Saved): void {
    const sleep = saved.recordIfAny('sleep');
    this.cpuMs = saved.number('cpuMs');
    this.masks.blocked = maskIn(saved.record('blocked'));
    if (saved.has('saved')) this.masks.saved = maskIn(saved.record('saved'));
    if (saved.has('call')) this.call = callIn(saved.record('call'));
    this.sleeping = sleep !== undefined;
    if (sleep?.has('deadline'))
      this.#wakeUp = this.process.kernel.timers.add(sleep.number('deadline'), () => this.wake(), sleep.int('order'));
    const queues = sleep?.int('queues');
    saved.later('running', () => this.#queues.length === queues || this.wake());
  }
}

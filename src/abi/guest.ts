import { SIGKILL, SIGSEGV } from '../base/constants.ts';
import { BLOCKED, EFAULT, type Errno, isErrno } from '../base/errno.ts';
import { FINISHED, type ProgramExports } from '../instrument/contract.ts';
import type { Calls } from '../kernel/calls/index.ts';
import { type Process, RATION } from '../kernel/process/process.ts';
import type { Task } from '../kernel/process/task.ts';
import type { Fields, Saved } from '../kernel/state/saved.ts';
import { type GuestMemory, MEMORY_FAULT } from './guest-memory.ts';

/**
 * Decodes an import's arguments, makes one system call and encodes its answer. After BLOCKED it is run again with the
 * same arguments, so it must change nothing until its call has answered.
 */
// biome-ignore lint/suspicious/noExplicitAny: wasm passes numbers and bigints, as each import declares.
export type Binding<G extends Guest = Guest> = (guest: G, ...args: any[]) => number | Errno;

/** Turns a binding's result into what the program is given. */
export type ResultCoder = (result: number | Errno) => number;

/** One of a program's imports. A waiting call is saved as this name and its arguments. */
export interface Import<G extends Guest = Guest> {
  readonly name: string;
  binding(...args: Parameters<Binding<G>>): number | Errno;
  readonly encode: ResultCoder;
}

/** The program that is running. A thread runs one at a time, so all instances can share one set of imports. */
let running: Guest | undefined;

export const runningGuest = <G extends Guest>(): G => running as G;

/** How one thread of a program goes on. */
export interface Place {
  started: boolean;
  /** What the import that suspended it returns. */
  result: number;
  unanswered: { readonly name: string; readonly args: readonly unknown[] } | undefined;
}

/** Numbers and bigints would be saved alike. */
export function savePlace({ started, result, unanswered }: Place): Fields {
  const args = unanswered?.args.map((value) => (typeof value === 'bigint' ? { bigint: value } : { number: value }));
  return { started, result, call: unanswered?.name, args };
}

export function placeIn(saved: Saved): Place {
  const argumentIn = (value: Saved): unknown =>
    value.has('bigint') ? BigInt.asIntN(64, value.big('bigint')) : value.numberIfAny('number', -Infinity);
  const unanswered = saved.has('call')
    ? { name: saved.text('call'), args: saved.records('args').map(argumentIn) }
    : undefined;
  return { started: saved.flag('started'), result: saved.word('result'), unanswered };
}

export const atStart = (): Place => ({ started: false, result: 0, unanswered: undefined });

/** A process's wasm program. A call that cannot be answered suspends it, and is tried again from outside. */
export abstract class Guest implements Task {
  /** Both are set while the program has an instance. */
  memory!: GuestMemory;
  protected exports!: ProgramExports;
  /** That of the thread that runs. */
  protected place: Place = atStart();
  protected disposed = false;
  callsMade = 0;

  constructor(
    readonly process: Process,
    readonly calls: Calls,
  ) {}

  protected abstract importNamed(name: string): Import<this>;
  /** Makes sure that the program has an instance. Returns false if the engine has no memory for one. */
  protected abstract attach(): boolean;
  /** Called when the program will not run again. After a trap, its instance cannot be trusted. */
  protected abstract detach(trapped: boolean): void;
  /** Tells the program that a signal handler is due, or a mapping is stale. */
  protected abstract announceSignal(): void;
  /** Called each time that the program has been suspended. */
  protected afterSuspending(): void {}

  /** Enters the program, and returns what that does. */
  protected proceed(fuel: number): number {
    const { started, result } = this.place;
    this.place.started = true;
    return started ? this.exports.hermitsh_resume(result, fuel) : this.exports.hermitsh_start(fuel);
  }

  protected signalForTrap(_reason: string): number {
    return SIGSEGV;
  }

  run(fuel: number): number {
    if (!this.attach()) {
      this.calls.crash(this.process, SIGKILL, 'the host has no memory for another process');
      return fuel;
    }
    let trapped = false;
    running = this;
    try {
      return this.#answer() ? this.#enter(fuel) : fuel;
    } catch (error) {
      trapped = true;

      const reason = error instanceof Error ? error.message : String(error);
      if (!this.disposed) this.calls.crash(this.process, this.signalForTrap(reason), reason);
      return 0;
    } finally {
      running = undefined;
      if (this.disposed) this.detach(trapped);
    }
  }

  dispose(): void {
    this.disposed = true;
    if (running !== this) this.detach(false);
  }

  /** Suspends the program. The call is then made, with no wasm on the stack, each time that the process is scheduled. */
  answerLater(name: string, args: readonly unknown[]): 0 {
    this.callsMade++;
    this.place.unanswered = { name, args };
    if (this.disposed) this.exports.hermitsh_abandon();
    else this.exports.hermitsh_suspend();
    return 0;
  }

  /** Finishes an import that has been answered. */
  answerNow(result: number): number {
    const { process } = this;
    this.callsMade++;
    if (process.call) process.endCall();
    else process.debtBeforeCall = process.debt;
    if (!process.attention) return result;
    if (this.disposed) this.exports.hermitsh_abandon();
    else if (process.runnable && process.debt < RATION) this.#noticeSignals();
    else {
      this.place.result = result;
      this.exports.hermitsh_suspend();
    }
    return result;
  }

  /** Tries the call that suspended the program. Returns whether the program can go on. */
  #answer(): boolean {
    const { unanswered } = this.place;
    if (!unanswered) return true;
    const { binding, encode } = this.importNamed(unanswered.name);
    const result = guarded(() => binding(this, ...unanswered.args));
    if (result === BLOCKED) return false;
    this.place.unanswered = undefined;
    this.place.result = encode(result);
    this.process.endCall();
    return !this.disposed && this.process.runnable && this.process.debt < RATION;
  }

  #enter(fuel: number): number {
    if (this.process.attention) this.#noticeSignals();
    const left = this.proceed(fuel);
    if (left === FINISHED) this.calls.exit(this.process, 0);
    else if (!this.disposed) this.afterSuspending();
    return Math.max(0, left);
  }

  #noticeSignals(): void {
    const { process } = this;
    process.attention = false;
    if (process.handlerDue || process.mappings?.firstStale(process)) this.announceSignal();
  }
}

function faultToErrno(error: unknown): Errno {
  if (error === MEMORY_FAULT) return EFAULT;
  throw error;
}

function guarded(call: () => number | Errno): number | Errno {
  try {
    return call();
  } catch (error) {
    return faultToErrno(error);
  }
}

/** The function that wasm imports for a binding of up to five arguments. */
export function toImport<G extends Guest>({ name, binding, encode }: Import<G>): (...args: unknown[]) => number {
  return (a, b, c, d, e) => {
    const guest = running as G;
    let result: number | Errno;
    try {
      result = binding(guest, a, b, c, d, e);
    } catch (error) {
      result = faultToErrno(error);
    }
    if (result === BLOCKED) return guest.answerLater(name, [a, b, c, d, e]);
    return guest.answerNow(isErrno(result) ? encode(result) : result);
  };
}

import { BLOCKED } from '../base/errno.ts';
import { calls } from '../kernel/calls/index.ts';
import type { Process } from '../kernel/process/process.ts';
import type { CommandCall } from '../protocol/commands.ts';
import { READS, type RemoteResult } from '../protocol/remote-calls.ts';

type Call = (process: Process, ...args: unknown[]) => unknown;

/** A system call that came by message, until it has been answered. */
export class PendingCall {
  readonly name: CommandCall[0];
  readonly #call: Call;
  readonly #args: unknown[];
  /** A read that has to wait halfway goes on in the same buffer. */
  readonly #buffer: Uint8Array | undefined;

  /** `more` has the calls that only this kind of task can make. */
  constructor([name, args]: CommandCall, more?: object) {
    this.name = name;
    this.#call = Reflect.get(calls, name) ?? Reflect.get(more as object, name);
    this.#buffer = READS.includes(name) ? new Uint8Array(args[3] as number) : undefined;
    this.#args = this.#buffer ? args.with(1, this.#buffer) : args;
  }

  /** For a call that never waits. It leaves alone any other that the process is waiting in. */
  make(process: Process): unknown {
    return this.#call(process, ...this.#args);
  }

  /** Gives nothing if it has to be made again. */
  attempt(process: Process): RemoteResult | undefined {
    const value = this.make(process);
    if (value === BLOCKED) return undefined;
    process.endCall();
    return [value, this.#buffer?.slice(0, Math.max(0, value as number))];
  }
}

import { BLOCKED } from '../base/errno.ts';
import { calls } from '../kernel/calls/index.ts';
import type { Process } from '../kernel/process/process.ts';
import { READS, type RemoteCall, type RemoteResult } from '../protocol/remote-calls.ts';

/** A system call that came by message, until it has been answered. */
export class PendingCall {
  readonly name: RemoteCall[0];
  readonly #args: unknown[];
  /** A read that has to wait halfway goes on in the same buffer. */
  readonly #buffer: Uint8Array | undefined;

  constructor([name, args]: RemoteCall) {
    this.name = name;
    this.#buffer = READS.includes(name) ? new Uint8Array(args[3] as number) : undefined;
    this.#args = this.#buffer ? args.with(1, this.#buffer) : args;
  }

  /** Gives nothing if it has to be made again. */
  attempt(process: Process): RemoteResult | undefined {
    const value = (calls[this.name] as (process: Process, ...args: unknown[]) => unknown)(process, ...this.#args);
    if (value === BLOCKED) return undefined;
    process.endCall();
    return [value, this.#buffer?.slice(0, Math.max(0, value as number))];
  }
}

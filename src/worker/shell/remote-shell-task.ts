import { LARGE_HEAP_BYTES } from '../../abi/instance-pool.ts';
import type { PortedGuest } from '../../abi/ported/guest.ts';
import type { Work } from '../../protocol/runner.ts';
import { RemoteTask } from '../remote/remote-task.ts';
import { VisitingShell } from './visiting-shell.ts';

/** A command that makes more calls goes on in the slot. The move there and back costs about as much as ten of them. */
const MAX_CALLS_OF_COMMAND = 50;

/** An interactive bash in the shell worker. */
export class RemoteShellTask extends RemoteTask {
  #callsOfCommand = 0;

  /** The terminal is in canonical mode while a command runs, and not while a line is edited. */
  protected isBetterAtHome({ calls }: Work): boolean {
    const { posixSession, memoryBytes } = this.process;
    this.#callsOfCommand = posixSession.terminal?.discipline.canonical ? this.#callsOfCommand + calls.length : 0;
    return this.#callsOfCommand > MAX_CALLS_OF_COMMAND && memoryBytes <= LARGE_HEAP_BYTES;
  }

  protected guestAtHome(): PortedGuest {
    this.#callsOfCommand = 0;
    return new VisitingShell(this.process, this.sandbox.loader, this.program, this);
  }
}

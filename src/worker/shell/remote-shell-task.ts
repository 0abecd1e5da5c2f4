import { LARGE_HEAP_BYTES } from '../../abi/instance-pool.ts';
import { ForkLaunch, type PortedState } from '../../abi/ported/guest.ts';
import type { PortedModule, ProcessImage } from '../../abi/ported/instance.ts';
import { SIGKILL } from '../../base/constants.ts';
import { calls } from '../../kernel/calls/index.ts';
import type { Process } from '../../kernel/process/process.ts';
import type { Task } from '../../kernel/process/task.ts';
import { type FromShell, type ToShell, UNANSWERED } from '../../protocol/shell.ts';
import type { HostedSandbox } from '../hosted-sandbox.ts';
import { PendingCall } from '../pending-call.ts';
import { VisitingShell } from './visiting-shell.ts';

/** A command that makes more calls goes on in the slot. The move there and back costs about as much as ten of them. */
const MAX_CALLS_OF_COMMAND = 50;

/** Stands in the kernel for a bash that runs in the shell worker, and makes that bash's system calls. */
export class RemoteShellTask implements Task {
  readonly #waiting: PendingCall[] = [];
  #disposed = false;
  #callsOfCommand = 0;
  /** The shell as it was when `save` reached it. While the sandbox is paused, none of its calls is made. */
  state: PortedState | undefined;

  constructor(
    readonly sandbox: HostedSandbox,
    readonly process: Process,
    readonly program: PortedModule,
    readonly messagePort: MessagePort,
  ) {
    sandbox.remoteShells++;
    messagePort.onmessage = ({ data: [name, args] }: MessageEvent<FromShell>): void =>
      sandbox.turn(() => {
        if (this.#disposed) return;
        if (name === 'saved') {
          this.state = args;
          return;
        }
        if (name === 'left') {
          this.#visit(args);
          return;
        }
        // A call that is not made here is made again in the slot.
        if (!UNANSWERED.includes(name) && this.#isBetterInSlot()) {
          this.#send(['leave']);
          return;
        }
        const copy =
          name === 'fork' && new ForkLaunch(sandbox.loader, program, args[0] as ProcessImage, args[1] as number);
        this.#waiting.push(new PendingCall([name, copy ? [copy] : args]));
        // A key press should not wait behind a busy process's turn.
        if (process.stopped) return;
        process.wake();
        if (!sandbox.paused) this.run(0);
      });
    this.start();
  }

  /** Has the shell worker run the shell, from the beginning or from where it is. */
  start(state?: PortedState): void {
    const { process, program, sandbox } = this;
    process.task = this;
    this.#callsOfCommand = 0;
    this.state = undefined;
    this.#send(['start', program.name, sandbox.kernel.limits.memoryBytes, state]);
  }

  run(fuel: number): number {
    const { process } = this;
    while (this.#waiting.length > 0 && process.runnable && !this.#disposed) {
      if (!this.#answer(this.#waiting[0])) return fuel;
      this.#waiting.shift();
    }
    if (this.#disposed) return fuel;
    if (process.attention && process.handlerDue) this.#send(['signal']);
    process.attention = false;
    if (!process.stopped) process.sleep();
    return fuel;
  }

  askForState(): void {
    this.state = undefined;
    this.#send(['save']);
  }

  dispose(): void {
    this.#disposed = true;
    this.sandbox.remoteShells--;
    this.#send(['end']);
    this.messagePort.close();
  }

  /** Counts a call. The terminal is in canonical mode while a command runs, and not while a line is edited. */
  #isBetterInSlot(): boolean {
    const { posixSession, memoryBytes } = this.process;
    this.#callsOfCommand = posixSession.terminal?.discipline.canonical ? this.#callsOfCommand + 1 : 0;
    return this.#callsOfCommand > MAX_CALLS_OF_COMMAND && memoryBytes <= LARGE_HEAP_BYTES && this.#waiting.length === 0;
  }

  #visit(state: PortedState): void {
    const { process, program, sandbox } = this;
    const guest = new VisitingShell(process, sandbox.loader, program, this);
    guest.state = state;
    process.task = guest;
    // The shell worker may have been told of a signal, and the shell not yet.
    process.attention = true;
    process.wake();
  }

  /** Returns false if the call has to wait. */
  #answer(call: PendingCall): boolean {
    const { process } = this;
    const result = call.attempt(process);
    if (!result) return false;
    if (call.name === 'useMemory' && result[0] !== 0)
      calls.crash(process, SIGKILL, 'it would exceed the limit memoryBytes');
    if (this.#disposed || UNANSWERED.includes(call.name)) return true;
    this.#send(['result', result, process.handlerDue]);
    process.attention = false;
    return true;
  }

  #send(message: ToShell): void {
    this.messagePort.postMessage(message);
  }
}

import { ForkLaunch, type PortedState } from '../../abi/ported/guest.ts';
import type { PortedModule, ProcessImage } from '../../abi/ported/instance.ts';
import { SIGKILL } from '../../base/constants.ts';
import { calls } from '../../kernel/calls/index.ts';
import type { Process } from '../../kernel/process/process.ts';
import type { Task } from '../../kernel/process/task.ts';
import { type FromShell, type ToShell, UNANSWERED } from '../../protocol/shell.ts';
import type { HostedSandbox } from '../hosted-sandbox.ts';
import { PendingCall } from '../pending-call.ts';

/** Stands in the kernel for a bash that runs in the shell worker, and makes that bash's system calls. */
export class RemoteShellTask implements Task {
  readonly #waiting: PendingCall[] = [];
  #disposed = false;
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
        const copy =
          name === 'fork' && new ForkLaunch(sandbox.loader, program, args[0] as ProcessImage, args[1] as number);
        this.#waiting.push(new PendingCall([name, copy ? [copy] : args]));
        // A key press should not wait behind a busy process's turn.
        if (process.stopped) return;
        process.wake();
        if (!sandbox.paused) this.run(0);
      });
    this.#send(['start', program.name, sandbox.kernel.limits.memoryBytes]);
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

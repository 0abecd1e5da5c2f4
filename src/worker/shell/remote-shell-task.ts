import { ForkLaunch } from '../../abi/ported/guest.ts';
import type { PortedModule, ProcessImage } from '../../abi/ported/instance.ts';
import { SIGKILL } from '../../base/constants.ts';
import { BLOCKED } from '../../base/errno.ts';
import { calls } from '../../kernel/calls/index.ts';
import type { Process } from '../../kernel/process/process.ts';
import type { Task } from '../../kernel/process/task.ts';
import { type FromShell, READS, type ToShell, UNANSWERED } from '../../protocol/shell.ts';
import type { HostedSandbox } from '../hosted-sandbox.ts';

/** Stands in the kernel for a bash that runs in the shell worker, and makes that bash's system calls. */
export class RemoteShellTask implements Task {
  readonly #waiting: FromShell[] = [];
  #disposed = false;

  constructor(
    readonly sandbox: HostedSandbox,
    readonly process: Process,
    readonly port: PortedModule,
    readonly channel: MessagePort,
  ) {
    sandbox.remoteShells++;
    channel.onmessage = ({ data }: MessageEvent<FromShell>): void =>
      sandbox.turn(() => {
        if (this.#disposed) return;
        this.#waiting.push(data);
        // A key press should not wait behind a busy process's turn.
        if (process.stopped) return;
        process.wake();
        this.run(0);
      });
    this.#send(['start', port.name, sandbox.kernel.limits.memoryBytes]);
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

  dispose(): void {
    this.#disposed = true;
    this.sandbox.remoteShells--;
    this.#send(['end']);
    this.channel.close();
  }

  /** Returns false if the call has to wait. */
  #answer([name, sent]: FromShell): boolean {
    const { process } = this;
    const buffer = READS.includes(name) ? new Uint8Array(sent[3] as number) : undefined;
    const args =
      name === 'fork'
        ? [new ForkLaunch(this.sandbox.loader, this.port, sent[0] as ProcessImage, sent[1] as number)]
        : buffer
          ? sent.with(1, buffer)
          : sent;
    const value = (calls[name] as (process: Process, ...args: unknown[]) => unknown)(process, ...args);
    if (value === BLOCKED) return false;
    process.endCall();
    if (name === 'useMemory' && value !== 0) calls.crash(process, SIGKILL, 'it would exceed the limit memoryBytes');
    if (this.#disposed || UNANSWERED.includes(name)) return true;
    this.#send(['result', value, buffer?.slice(0, Math.max(0, value as number)), process.handlerDue]);
    process.attention = false;
    return true;
  }

  #send(message: ToShell): void {
    this.channel.postMessage(message);
  }
}

import type { ByteString } from '../base/bytes.ts';
import { SIGKILL } from '../base/constants.ts';
import { pathOf } from '../fs/locate.ts';
import type { Process } from '../kernel/process/process.ts';
import type { Launch, Task } from '../kernel/process/task.ts';
import type { CommandEvent, CommandReply, CommandRequest } from '../protocol/commands.ts';
import { commandOnlyCalls } from './command-only-calls.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';
import { PendingCall } from './pending-call.ts';
import type { Holder } from './repeatable-run.ts';

const PROCESS_BYTES = 64 * 1024;

interface Pending {
  readonly id: number;
  readonly call: PendingCall;
  /** A process remembers only one unfinished call, and a command may have several. */
  state?: Process['call'];
}

export const commandLaunch = (sandbox: HostedSandbox, name: ByteString): Launch => ({
  bytes: PROCESS_BYTES,
  createTask: (process) => new CommandTask(sandbox, process, name),
});

/** The process of a command that runs on the host. It makes the command's system calls. */
export class CommandTask implements Task, Holder {
  #pending: Pending[] = [];
  #results: CommandReply[] = [];
  #state: 'new' | 'running' | 'over' = 'new';
  /** How many events the host has yet to react to. */
  #unanswered = 0;
  readonly isFake = true;
  /** A long write has more to do, though nothing stands in its way. */
  #gaveWay = false;

  constructor(
    readonly sandbox: HostedSandbox,
    readonly process: Process,
    readonly name: ByteString,
  ) {}

  /** A deterministic sandbox stands still while the command works. */
  get holds(): boolean {
    return !this.sandbox.repeatable?.sleeps.has(this);
  }

  /** Its function may go on by itself, unless it only waits for `peek` or `real`. */
  get mayAct(): boolean {
    return (
      this.#pending.length === 0 || this.#pending.some(({ call }) => call.name !== 'peekInput' && call.name !== 'wait')
    );
  }

  get activity(): string | undefined {
    const { deadline, queues } = this.process.thread.awaited;
    const isForEver = deadline === undefined && queues.length === 0;
    return this.#pending.length === 0 || isForEver ? 'waits for its function in the option commands' : undefined;
  }

  run(fuel: number): number {
    const { process, name } = this;
    if (this.#state === 'new') {
      this.#state = 'running';
      const { argv, env } = process;
      this.#handOver({ kind: 'started', name, argv, env, cwd: pathOf(process.volume, process.cwd) ?? '' });
    } else if (this.#results.length > 0) this.#handOver({ kind: 'results', results: this.#results.splice(0) });
    // The sandbox has had to go on though the command is at work.
    else if (this.#pending.length === 0) process.sleep();
    else {
      this.#gaveWay = false;
      this.#pending = this.#pending.filter((pending) => !process.exited && !this.#attempt(pending));
      if (this.#results.length > 0 || this.#gaveWay) {
        // The results wait for the next run, so that a command which never blocks still gives way to others.
        process.wake();
        return 0;
      }
      if (this.#pending.length > 0) process.sleep();
      else if (!process.exited) this.#awaitHost();
    }
    return fuel;
  }

  /** Takes the host's requests. */
  receive(requests: readonly CommandRequest[]): void {
    if (this.#state !== 'running') return;
    if (requests.length > 0) this.sandbox.repeatable?.sleeps.acted(this);
    this.#pending.push(...requests.map(([id, call]) => ({ id, call: new PendingCall(call, commandOnlyCalls) })));
    if (this.#unanswered > 0 || this.#pending.length === 0) return;
    this.letGo();
    this.process.wake();
  }

  letGo(): void {
    this.sandbox.repeatable?.holders.delete(this);
  }

  dispose(): void {
    const { process, sandbox } = this;
    if (this.#state === 'running') {
      const signal = process.signals.next('terminate')?.signal ?? SIGKILL;
      sandbox.ask('tellCommand', [process.pid, { kind: 'killed', signal }], () => {});
      // To whoever sent the signal, the program that `real` runs is this process.
      for (const child of process.children) sandbox.defer(() => child.signal(signal));
    }
    this.#state = 'over';
    this.letGo();
    sandbox.repeatable?.sleeps.ended(this);
  }

  /** Tells the host, and waits until the command wants something. */
  #handOver(event: CommandEvent): void {
    const { process, sandbox } = this;
    this.#unanswered++;
    sandbox.ask('tellCommand', [process.pid, event], (requests) => {
      this.#unanswered--;
      this.receive(requests);
    });
    this.#awaitHost();
  }

  #awaitHost(): void {
    const { process, sandbox } = this;
    // As a holder it stays runnable, and so keeps its turn.
    if (sandbox.repeatable) sandbox.repeatable.holders.add(this);
    else process.sleep();
  }

  /** Returns whether the call is over. */
  #attempt(pending: Pending): boolean {
    const { process } = this;
    if (pending.call.name === 'exit') this.#state = 'over';
    process.thread.call = pending.state;
    process.thread.sleeping = false;
    const result = pending.call.attempt(process);
    pending.state = process.call;
    process.thread.call = undefined;
    if (result && pending.id) this.#results.push([pending.id, result]);
    this.#gaveWay ||= !result && !process.sleeping;
    return result !== undefined;
  }
}

export const isCommand = ({ task }: Process): boolean => task instanceof CommandTask;

export const commandCalls = {
  /** What a command asks for of its own accord, and not in answer to an event. */
  commandRequests({ kernel }: HostedSandbox, pid: number, requests: readonly CommandRequest[]): void {
    const task = kernel.processes.get(pid)?.task;
    if (task instanceof CommandTask) task.receive(requests);
  },
};

import type { ByteString } from '../base/bytes.ts';
import { SIGKILL } from '../base/constants.ts';
import { BLOCKED, EAGAIN, type Errno } from '../base/errno.ts';
import { pathOf } from '../fs/locate.ts';
import { calls } from '../kernel/calls/index.ts';
import { TRANSFER_STEP } from '../kernel/limits.ts';
import type { Process } from '../kernel/process/process.ts';
import type { Launch, Task } from '../kernel/process/task.ts';
import type { CommandEvent, CommandRequest, CommandResult } from '../protocol/commands.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';
import type { Holder } from './repeatable-run.ts';

const READ_BYTES = 64 * 1024;

const readBuffer = new Uint8Array(READ_BYTES);

/** A request, and how much of it has been written. */
interface Pending {
  readonly request: CommandRequest;
  done: number;
  deadline?: number;
}

export const commandLaunch = (sandbox: HostedSandbox, name: ByteString): Launch => ({
  bytes: READ_BYTES,
  createTask: (process) => new CommandTask(sandbox, process, name),
});

/** The process of a command that runs on the host. It makes the command's reads and writes. */
class CommandTask implements Task, Holder {
  #pending: Pending[] = [];
  #results: CommandResult[] = [];
  #state: 'new' | 'running' | 'over' = 'new';
  /** How many events the host has yet to react to. */
  #unanswered = 0;
  /** A deterministic sandbox stands still while the command works. */
  readonly holds = true;
  /** A long write has more to do, though nothing stands in its way. */
  #gaveWay = false;

  constructor(
    readonly sandbox: HostedSandbox,
    readonly process: Process,
    readonly name: ByteString,
  ) {}

  run(fuel: number): number {
    const { process, name } = this;
    if (this.#state === 'new') {
      this.#state = 'running';
      const { argv, env } = process;
      this.#handOver({ kind: 'started', name, argv, env, cwd: pathOf(process.volume, process.cwd) ?? '' });
    } else if (this.#results.length > 0) this.#handOver({ kind: 'results', results: this.#results.splice(0) });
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
    this.#pending.push(...requests.map((request) => ({ request, done: 0 })));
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
    }
    this.#state = 'over';
    this.letGo();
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

  /** Returns whether the request is over. */
  #attempt(pending: Pending): boolean {
    const { process } = this;
    const { request } = pending;
    if (request.kind === 'exit') {
      this.#state = 'over';
      calls.exit(process, request.code);
    } else if (request.kind === 'close') calls.close(process, request.fd);
    else if (request.kind === 'sleep') {
      const now = process.kernel.clock.monotonic();
      pending.deadline ??= now + request.milliseconds;
      if (now < pending.deadline && process.block(undefined, pending.deadline)) return false;
      this.#results.push([request.fd, 0]);
    } else {
      const outcome =
        request.kind === 'read' ? this.#read(request.fd) : this.#write(request.fd, request.bytes, pending);
      // Another process may have made the file non-blocking.
      if (outcome === EAGAIN) process.sleep(process.descriptors.get(request.fd)?.changed);
      if (outcome === BLOCKED || outcome === EAGAIN) return false;
      this.#results.push([request.fd, outcome]);
    }
    return true;
  }

  #read(fd: number): Uint8Array | Errno {
    const count = calls.read(this.process, fd, readBuffer, 0, READ_BYTES);
    this.process.endCall();
    return count < 0 ? count : readBuffer.slice(0, count);
  }

  #write(fd: number, bytes: Uint8Array, pending: Pending): Errno {
    const { process } = this;
    const end = Math.min(bytes.length, pending.done + TRANSFER_STEP);
    while (pending.done < end && !process.exited) {
      const written = calls.write(process, fd, bytes, pending.done, end - pending.done);
      // A process remembers only one unfinished call, and this one may have three.
      pending.done += written < 0 ? (process.call?.progress ?? 0) : written;
      process.endCall();
      if (written < 0) return written;
    }
    if (pending.done === bytes.length || process.exited) return 0;
    this.#gaveWay = true;
    return BLOCKED;
  }
}

export const commandCalls = {
  /** What a command asks for of its own accord, and not in answer to an event. */
  commandRequests({ kernel }: HostedSandbox, pid: number, requests: readonly CommandRequest[]): void {
    const task = kernel.processes.get(pid)?.task;
    if (task instanceof CommandTask) task.receive(requests);
  },
};

import type { ByteString } from '../base/bytes.ts';
import { SIGKILL } from '../base/constants.ts';
import { BLOCKED, EAGAIN, type Errno } from '../base/errno.ts';
import { pathOf } from '../fs/locate.ts';
import { calls } from '../kernel/calls/index.ts';
import type { Process } from '../kernel/process/process.ts';
import type { Launch, Task } from '../kernel/process/task.ts';
import type { CommandEvent, CommandRequest, CommandResult } from '../protocol/commands.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';

const READ_BYTES = 64 * 1024;
/**
 * A deterministic sandbox stands still while a command works, but only for this long at a stretch: the command may be
 * waiting for something that another process does, such as killing it.
 */
const PATIENCE_MS = 3000;

const readBuffer = new Uint8Array(READ_BYTES);

/** A request, and how much of it has been written. */
interface Pending {
  readonly request: CommandRequest;
  done: number;
}

export const commandLaunch = (sandbox: HostedSandbox, name: ByteString): Launch => ({
  bytes: READ_BYTES,
  createTask: (process) => new CommandTask(sandbox, process, name),
});

/** The process of a command that runs on the host. It makes the command's reads and writes. */
class CommandTask implements Task {
  #pending: Pending[] = [];
  #results: CommandResult[] = [];
  #state: 'new' | 'running' | 'over' = 'new';
  /** How many events the host has yet to react to. */
  #unanswered = 0;
  /** Lets a deterministic sandbox go on. */
  #unpause: (() => void) | undefined;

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
      this.#pending = this.#pending.filter((pending) => !process.exited && !this.#attempt(pending));
      if (this.#results.length === 0) process.sleep();
      else {
        // The results wait for the next run, so that a command which never blocks still gives way to others.
        process.wake();
        return 0;
      }
    }
    return fuel;
  }

  /** Takes the host's requests. */
  receive(requests: readonly CommandRequest[]): void {
    if (this.#state !== 'running') return;
    this.#pending.push(...requests.map((request) => ({ request, done: 0 })));
    if (this.#unanswered > 0 || this.#pending.length === 0) return;
    this.#unpause?.();
    this.process.wake();
  }

  dispose(): void {
    const { process, sandbox } = this;
    if (this.#state === 'running') {
      const signal = process.signals.next('terminate')?.signal ?? SIGKILL;
      sandbox.ask('tellCommand', [process.pid, { kind: 'killed', signal }], () => {});
    }
    this.#state = 'over';
    this.#unpause?.();
  }

  /** Tells the host, and sleeps until the command wants something. */
  #handOver(event: CommandEvent): void {
    const { process, sandbox } = this;
    this.#unanswered++;
    sandbox.ask('tellCommand', [process.pid, event], (requests) => {
      this.#unanswered--;
      this.receive(requests);
    });
    process.sleep();
    if (!sandbox.kernel.deterministic) return;
    sandbox.kernel.sources.await(process, `command ${process.pid}`, (finish) => {
      const cancel = sandbox.slot.loop.after(PATIENCE_MS, () => sandbox.turn(this.#unpause), sandbox.awaited > 0);
      this.#unpause = (): void => {
        this.#unpause = undefined;
        cancel();
        finish(0);
      };
    });
  }

  /** Returns whether the request is over. */
  #attempt(pending: Pending): boolean {
    const { process } = this;
    const { request } = pending;
    if (request.kind === 'exit') {
      this.#state = 'over';
      calls.exit(process, request.code);
    } else if (request.kind === 'close') calls.close(process, request.fd);
    else {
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
    while (pending.done < bytes.length && !process.exited) {
      const written = calls.write(process, fd, bytes, pending.done, bytes.length - pending.done);
      // A process remembers only one unfinished call, and this one may have three.
      pending.done += written < 0 ? (process.call?.progress ?? 0) : written;
      process.endCall();
      if (written < 0) return written;
    }
    return 0;
  }
}

export const commandCalls = {
  /** What a command asks for of its own accord, and not in answer to an event. */
  commandRequests({ kernel }: HostedSandbox, pid: number, requests: readonly CommandRequest[]): void {
    const task = kernel.processes.get(pid)?.task;
    if (task instanceof CommandTask) task.receive(requests);
  },
};

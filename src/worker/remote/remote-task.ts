import { ForkLaunch, type PortedGuest, type PortedState } from '../../abi/ported/guest.ts';
import type { PortedModule, ProcessImage } from '../../abi/ported/instance.ts';
import { SIGKILL } from '../../base/constants.ts';
import { calls } from '../../kernel/calls/index.ts';
import { allowedBytes, mostMemoryFor } from '../../kernel/calls/system.ts';
import { noteFullHeap } from '../../kernel/notices.ts';
import type { Process } from '../../kernel/process/process.ts';
import type { Task } from '../../kernel/process/task.ts';
import { READS, type RemoteCall } from '../../protocol/remote-calls.ts';
import { type FromRunner, type ToRunner, UNANSWERED, type Work } from '../../protocol/runner.ts';
import type { HostedSandbox } from '../hosted-sandbox.ts';
import { PendingCall } from '../pending-call.ts';
import type { Advances } from './advances.ts';

/** Stands in the kernel for a program that a runner has in another worker, and makes that program's system calls. */
export abstract class RemoteTask implements Task {
  protected place: 'home' | 'away' | 'returning' | 'gone' = 'home';
  #waiting: PendingCall | undefined;
  #toldMemory = 0;
  readonly #inbox: FromRunner[] = [];
  protected advances: Advances | undefined;

  constructor(
    readonly sandbox: HostedSandbox,
    readonly process: Process,
    readonly program: PortedModule,
    readonly line: MessagePort,
  ) {
    line.onmessage = ({ data }: MessageEvent<FromRunner>): void => {
      this.#inbox.push(data);
      sandbox.turn(() => this.#readInbox());
    };
  }

  protected runnerIsReady(): void {}
  /** Hears of each piece of work, before its call is made. */
  protected abstract isBetterAtHome(work: Work): boolean;
  /** Makes what goes on with the program when it has come back. */
  protected abstract guestAtHome(): PortedGuest;

  get computesElsewhere(): boolean {
    return this.place !== 'home' && !this.#waiting;
  }

  /** Has the runner run the program, from the beginning or from where it is. */
  start(state?: PortedState, transfer?: Transferable[]): void {
    this.place = 'away';
    this.process.task = this;
    this.sandbox.remoteTasks.add(this);
    this.#send(['start', this.program.name, this.#mostMemory(), state], transfer);
  }

  /** Brings the program back. It then makes its waiting call again. */
  recall(): void {
    if (this.place !== 'away') return;
    const { call } = this.process;
    // What a read has got so far is not in the program's memory.
    if (call && READS.includes(this.#waiting?.name ?? '')) call.progress = 0;
    this.#waiting = undefined;
    this.place = 'returning';
    this.#send(['leave']);
  }

  run(fuel: number): number {
    const { process } = this;
    if (this.#waiting && !this.#answer(this.#waiting)) return fuel;
    if (this.place === 'gone') return fuel;
    if (this.place === 'away' && process.attention && process.handlerDue) this.#send(['signal']);
    process.attention = false;
    if (!process.stopped) process.sleep();
    return fuel;
  }

  dispose(): void {
    if (this.place === 'gone') return;
    this.place = 'gone';
    this.sandbox.remoteTasks.delete(this);
    this.#send(['end']);
    this.line.close();
  }

  #readInbox(): void {
    const { sandbox } = this;
    while (this.#inbox.length > 0 && this.place !== 'gone' && !sandbox.hasAgentAtWork) {
      const message = this.#inbox.shift() as FromRunner;
      if (message[0] === 'ready') this.runnerIsReady();
      else if (message[0] === 'left') this.#return(message[1]);
      else this.#hear(message[1]);
    }
    if (this.#inbox.length > 0 && this.place !== 'gone') sandbox.defer(() => this.#readInbox());
  }

  #hear(work: Work): void {
    const { process, sandbox } = this;
    sandbox.kernel.runQueue.account(process, work.fuel, work.ms);
    if (!process.exited && this.advances?.settle(work) === false)
      calls.crash(process, SIGKILL, 'a write that it had made in another slot failed');
    const awaited = work.calls.find(([name]) => !UNANSWERED.includes(name));
    for (const call of work.calls) if (call !== awaited && !process.exited) this.#tell(call);
    if (process.exited) return;
    if (work.refusedBytes && work.refusedBytes <= allowedBytes(process)) noteFullHeap(process);
    if (work.wantsHome || process.stopped || sandbox.paused || this.isBetterAtHome(work)) this.recall();
    if (this.place !== 'away') return;
    if (!awaited) {
      if (this.#toldMemory !== mostMemoryFor(process)) this.#send(['room', this.#mostMemory()]);
      return;
    }
    this.advances?.note(awaited);
    const [name, args] = awaited;
    const copy =
      name === 'fork' && new ForkLaunch(sandbox.loader, this.program, args[0] as ProcessImage, args[1] as number);
    this.#waiting = new PendingCall([name, copy ? [copy] : args]);
    // The runner is idle until it has the answer, so this does not wait for the process's turn.
    process.wake();
    if (sandbox.letsProcessesRun) this.run(0);
  }

  /** A call that the program has not waited for. It has taken the memory, so it cannot be refused that. */
  #tell(call: RemoteCall): void {
    if (new PendingCall(call).make(this.process) !== 0)
      calls.crash(this.process, SIGKILL, 'it would exceed the limit memoryBytes');
  }

  /** Returns false if the call has to wait. */
  #answer(call: PendingCall): boolean {
    const { process } = this;
    const result = call.attempt(process);
    if (!result) return false;
    this.#waiting = undefined;
    if (this.place !== 'away') return true;
    const advance = this.advances?.next();
    const buffers = [result[1], advance?.bytes].flatMap((bytes) => (bytes?.length ? bytes.buffer : []));
    this.#send(['result', result, process.handlerDue, this.#mostMemory(), advance], buffers);
    process.attention = false;
    return true;
  }

  #return(state: PortedState): void {
    const { process } = this;
    this.place = 'home';
    this.sandbox.remoteTasks.delete(this);
    const guest = this.guestAtHome();
    guest.state = state;
    process.task = guest;
    // The runner may have been told of a signal, and the program not yet.
    process.attention = true;
    process.wake();
  }

  #mostMemory(): number {
    this.#toldMemory = mostMemoryFor(this.process);
    return this.#toldMemory;
  }

  #send(message: ToRunner, transfer: Transferable[] = []): void {
    this.line.postMessage(message, transfer);
  }
}

import { O_RDONLY, O_RDWR, O_WRONLY } from '../base/constants.ts';
import { USERS } from '../fs/credentials.ts';
import { MemoryDevice } from '../kernel/files/devices.ts';
import { HostInput, HostOutput } from '../kernel/files/host-streams.ts';
import type { OpenFile } from '../kernel/files/open-file.ts';
import { Job, type JobObserver } from '../kernel/process/job.ts';
import { launch } from '../kernel/process/launch.ts';
import { type Process, RATION } from '../kernel/process/process.ts';
import { Terminal } from '../kernel/terminal/terminal.ts';
import type { Timer } from '../kernel/timers.ts';
import type { Limits } from '../platform/types.ts';
import { type JobEvents, type JobSpec, OUTPUT_WINDOW, type OutputFd, STDERR, STDOUT } from '../protocol/slot.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';

/** With `detachJobs`, how long the output stays open. That lets the `tee` of `exec > >(tee log)` finish. */
const DETACH_MS = 100;

/** A job in its slot: the processes, and the streams that join them to the host. */
export class HostedJob implements JobObserver {
  readonly job: Job;
  readonly leader: Process;
  input: HostInput | undefined;
  terminal: Terminal | undefined;
  readonly outputs = new Map<OutputFd, HostOutput>();
  protected outputLeft: number;
  #awaited = false;
  #leaderAlive = true;
  #exceeded = false;
  #abandoned = false;
  #detaching: Timer | undefined;

  constructor(
    readonly sandbox: HostedSandbox,
    readonly id: number,
    readonly spec: JobSpec,
  ) {
    const { limits } = sandbox.settings;
    // What a person does at a keyboard has no end that fuel could measure.
    this.job = new Job(this, spec.terminal?.keyboard ? Infinity : limits.fuel);
    this.outputLeft = spec.output === 'captured' ? limits.outputBytes : Infinity;
    this.leader = this.job.leader = sandbox.kernel.createProcess(this.job);
    if (spec.user) this.leader.credentials = USERS[spec.user];
  }

  start(): void {
    const { sandbox, spec, leader } = this;
    sandbox.jobs.set(this.id, this);
    this.awaited = true;
    for (const [fd, file] of this.openStreams().entries()) leader.descriptors.put(fd, file, false);
    sandbox.loader.starting.set(leader, spec);
    launch(leader, spec, (failure) => this.tell('started', leader.pid, failure));
  }

  /** Kills every process and lets go of the streams, which a process of another job could be holding. */
  stop(): void {
    this.job.kill();
    this.terminal?.hangUp();
    this.closeOutputs();
  }

  /** The host will hear no more of it. */
  abandon(): void {
    this.#abandoned = true;
    this.stop();
  }

  /** Makes writers wait. A deterministic run goes on, since it must not depend on how fast the host reads. */
  holdOutput(held: boolean): void {
    if (!this.#awaited || this.sandbox.kernel.deterministic) return;
    for (const output of this.outputs.values()) output.setCredit(held ? 0 : Infinity);
  }

  leaderExited(status: number): void {
    this.#leaderAlive = false;
    if (this.sandbox.loader.starting.delete(this.leader)) this.spec.shellPort?.close();
    this.acknowledge('exited', status, this.leader.fault);
    if (this.spec.detachJobs && this.outputs.size > 0) this.#detachSoon();
    this.#finishIfDone();
  }

  outOfFuel(): void {
    this.exceed('fuel');
  }

  protected closeOutputs(): void {
    for (const [stream, output] of this.outputs) {
      output.hangUp();
      this.#outputEnded(stream);
    }
  }

  get isAwaited(): boolean {
    return this.#awaited;
  }

  protected set awaited(awaited: boolean) {
    this.sandbox.awaited += Number(awaited) - Number(this.#awaited);
    this.#awaited = awaited;
  }

  protected tell<Name extends keyof JobEvents>(name: Name, ...args: Parameters<JobEvents[Name]>): void {
    if (!this.#abandoned && this.sandbox.jobs.has(this.id)) this.sandbox.outbox.add(['job', this.id, name, ...args]);
  }

  protected acknowledge<Name extends keyof JobEvents>(name: Name, ...args: Parameters<JobEvents[Name]>): void {
    if (!this.#abandoned) this.sandbox.acknowledge(['job', this.id, name, ...args]);
  }

  protected exceed(limit: keyof Limits): void {
    if (this.#exceeded) return;
    this.#exceeded = true;
    this.tell('exceeded', limit);
    this.sandbox.defer(() => {
      this.stopForLimit();
      this.#exceeded = false;
    });
  }

  protected stopForLimit(): void {
    this.stop();
  }

  protected receive(stream: OutputFd, source: Uint8Array, at: number, count: number): void {
    if (!this.outputs.has(stream)) return;
    const kept = Math.min(count, this.outputLeft);
    if (kept > 0) this.sandbox.outbox.addOutput(this.id, stream, source, at, kept);
    this.outputLeft -= kept;
    if (kept === count) return;
    this.exceed('outputBytes');
    // Whoever wrote must not get further before it is stopped.
    this.sandbox.kernel.runQueue.running?.charge(RATION);
  }

  protected openStreams(): OpenFile[] {
    const { kernel } = this.sandbox;
    const { terminal, stdin } = this.spec;
    if (terminal?.keyboard) {
      this.terminal = new Terminal(kernel, this.#newOutput(STDOUT), terminal, true);
      this.terminal.inode.uid = this.leader.credentials.user.real;
      this.terminal.control(this.leader.posixSession, this.leader.pgid);
      return new Array(3).fill(this.terminal.open(O_RDWR));
    }
    const outputs = ([STDOUT, STDERR] as const).map((stream) => {
      const output = this.#newOutput(stream);
      if (!terminal) return output.open(O_WRONLY);
      const display = new Terminal(kernel, output, terminal, false);
      display.inode.uid = this.leader.credentials.user.real;
      return display.open(O_RDWR) as OpenFile;
    });
    return [this.openInput(stdin), ...outputs];
  }

  protected openInput(stdin: JobSpec['stdin']): OpenFile {
    const { kernel } = this.sandbox;
    this.input = stdin === undefined ? undefined : new HostInput(kernel);
    if (!this.input) return new MemoryDevice(O_RDONLY, kernel.image.nullDevice, kernel.random);
    this.input.owner = this.leader.credentials;
    if (stdin instanceof Uint8Array) {
      this.input.feed(stdin);
      this.input.end();
    }
    return this.input.open(O_RDONLY);
  }

  #newOutput(stream: OutputFd): HostOutput {
    const receiver = {
      receive: (source: Uint8Array, at: number, count: number): void => this.receive(stream, source, at, count),
      ended: (): void => this.#outputEnded(stream),
    };
    const output = new HostOutput(
      this.sandbox.kernel,
      receiver,
      this.spec.output === 'captured' ? Infinity : OUTPUT_WINDOW,
    );
    output.owner = this.leader.credentials;
    this.outputs.set(stream, output);
    return output;
  }

  #detachSoon(): void {
    const { timers, clock, sources } = this.sandbox.kernel;
    this.#detaching = timers.add(clock.monotonic() + DETACH_MS, () => {
      if (sources.isAwaitedBy(this.job.processes)) return this.#detachSoon();
      for (const [stream, output] of this.outputs) {
        output.setCredit(Infinity);
        this.#outputEnded(stream);
      }
    });
  }

  #outputEnded(stream: OutputFd): void {
    if (!this.outputs.delete(stream)) return;
    this.acknowledge('outputEnded', stream);
    this.#finishIfDone();
  }

  #finishIfDone(): void {
    if (this.#leaderAlive || this.outputs.size > 0) return;
    this.sandbox.kernel.timers.cancel(this.#detaching);
    this.awaited = false;
    this.input?.end();
    this.sandbox.jobs.delete(this.id);
  }
}

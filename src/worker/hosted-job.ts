import { O_RDONLY, O_RDWR, O_WRONLY } from '../base/constants.ts';
import { EIO } from '../base/errno.ts';
import { USERS } from '../fs/credentials.ts';
import { MemoryDevice } from '../kernel/files/devices.ts';
import { HostInput, HostOutput, NO_RECEIVER } from '../kernel/files/host-streams.ts';
import type { OpenFile } from '../kernel/files/open-file.ts';
import { Job, type JobObserver } from '../kernel/process/job.ts';
import { launch } from '../kernel/process/launch.ts';
import { Process, RATION } from '../kernel/process/process.ts';
import { RoutineTask } from '../kernel/process/routines.ts';
import type { Fields, Saved } from '../kernel/state/saved.ts';
import { Terminal } from '../kernel/terminal/terminal.ts';
import type { Timer } from '../kernel/timers.ts';
import type { Limits } from '../platform/types.ts';
import {
  type HostEvent,
  type JobEvents,
  type JobSpec,
  OUTPUT_WINDOW,
  type OutputFd,
  STDERR,
  STDOUT,
} from '../protocol/slot.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';
import { StoredTimeout } from './stored-timeout.ts';

/** The host has so much more to do for each byte that it shows on a terminal. */
const TERMINAL_WEIGHT = 7;

/** With `detachJobs`, how long the output stays open. That lets the `tee` of `exec > >(tee log)` finish. */
const DETACH_MS = 100;

/** A job in its slot: the processes, and the streams that join them to the host. */
export class HostedJob implements JobObserver {
  readonly job: Job;
  leader!: Process;
  input: HostInput | undefined;
  terminal: Terminal | undefined;
  readonly outputs = new Map<OutputFd, HostOutput>();
  protected outputLeft: number;
  protected readonly timeout: StoredTimeout;
  #awaited = false;
  /** The first process's, once that has ended. */
  #status: number | undefined;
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
    this.timeout = new StoredTimeout(sandbox);
  }

  start(): void {
    const { sandbox, spec } = this;
    const leader = sandbox.kernel.createProcess(this.job);
    this.leader = this.job.leader = leader;
    if (spec.user) leader.credentials = USERS[spec.user];
    sandbox.jobs.set(this.id, this);
    this.awaited = true;
    this.timeout.begin(spec.timeoutMs);
    for (const [fd, file] of this.openStreams().entries()) leader.descriptors.put(fd, file, false);
    this.#launch();
  }

  save(): Fields {
    const { id, spec, leader, input, terminal, outputLeft } = this;
    const { file, argv, env, cwd, script, session, output, detachJobs } = spec;
    const isStarting = leader.task instanceof RoutineTask;
    return {
      spec: {
        ...(isStarting && { file, argv, env, cwd, script }),
        session,
        output,
        detachJobs,
        terminal: spec.terminal,
      },
      ...{ id, leader, isStarting, input, terminal, outputLeft, fuelLeft: this.job.fuelLeft, status: this.#status },
      outputs: [...this.outputs].map(([fd, output]) => ({ fd, output })),
      isOpen: this.sandbox.jobs.get(id) === this,
      awaited: this.#awaited,
      exceeded: this.#exceeded,
      deadline: this.timeout.deadline,
    };
  }

  revive(saved: Saved): void {
    const { job, sandbox } = this;
    this.leader = job.leader = saved.object('leader', Process);
    this.input = saved.objectIfAny('input', HostInput);
    this.terminal = saved.objectIfAny('terminal', Terminal);
    this.#status = saved.numberIfAny('status');
    this.#abandoned = !saved.flag('isOpen');
    job.fuelLeft = Math.min(job.fuelLeft, saved.number('fuelLeft', -Infinity));
    for (const entry of saved.records('outputs'))
      this.#connect(entry.int('fd', STDOUT, STDERR) as OutputFd, entry.object('output', HostOutput));
    if (saved.flag('isOpen')) sandbox.jobs.set(this.id, this);
    if (saved.flag('isStarting')) saved.later('asleep', () => this.#launch());
    saved.later('running', () => {
      this.timeout.resume(saved.numberIfAny('deadline'), () => this.stopForLimit());
      if (saved.flag('exceeded')) this.stopForLimit();
      if (this.spec.detachJobs && this.#status !== undefined && this.outputs.size > 0) this.#detachSoon();
    });
  }

  /** In another slot, it goes on as it was. */
  moved(saved: Saved): void {
    this.outputLeft = saved.number('outputLeft');
    this.awaited = saved.flag('awaited');
  }

  /** In a copy, the host has a new listener for it, and no longer feeds it from the caller's stream. */
  copied(saved: Saved): void {
    const events: HostEvent[] = [];
    const { id, leader, outputs } = this;
    if (!(leader.task instanceof RoutineTask)) events.push(['job', id, 'started', leader.pid]);
    if (this.#status !== undefined) events.push(['job', id, 'exited', this.#status, leader.fault]);
    for (const fd of [STDOUT, STDERR] as const) if (!outputs.has(fd)) events.push(['job', id, 'outputEnded', fd]);
    for (const event of events) this.sandbox.outbox.add(event);
    if (saved.record('spec').text('output') === 'captured') this.input?.end(EIO);
    this.allowOutput(Infinity, OUTPUT_WINDOW);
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
    this.#status = status;
    if (this.sandbox.loader.starting.delete(this.leader)) this.spec.shellPort?.close();
    this.acknowledge('exited', status, this.leader.fault);
    if (this.spec.detachJobs && this.outputs.size > 0) this.#detachSoon();
    this.#finishIfDone();
  }

  stuck(waits: string): void {
    this.tell('stuck', waits);
  }

  outOfFuel(): void {
    this.exceed('fuel');
  }

  protected allowOutput(limit: number, credit: number): void {
    this.outputLeft = limit;
    for (const output of this.outputs.values()) output.setCredit(credit);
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
    if (kept > 0) this.passOn(stream, source, at, kept);
    if (this.terminal) this.sandbox.outbox.sentBytes += TERMINAL_WEIGHT * kept;
    this.outputLeft -= kept;
    if (kept === count) return;
    this.exceed('outputBytes');
    // Whoever wrote must not get further before it is stopped.
    this.sandbox.kernel.runQueue.running?.charge(RATION);
  }

  protected passOn(stream: OutputFd, source: Uint8Array, at: number, count: number): void {
    this.sandbox.outbox.addOutput(this.id, stream, source, at, count);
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

  #launch(): void {
    const { leader, spec } = this;
    this.sandbox.loader.starting.set(leader, spec);
    launch(leader, spec, (failure) => this.tell('started', leader.pid, failure));
  }

  #newOutput(stream: OutputFd): HostOutput {
    const credit = this.spec.output === 'captured' ? Infinity : OUTPUT_WINDOW;
    const output = new HostOutput(this.sandbox.kernel, NO_RECEIVER, credit);
    output.owner = this.leader.credentials;
    this.#connect(stream, output);
    return output;
  }

  #connect(stream: OutputFd, output: HostOutput): void {
    output.receiver = {
      receive: (source, at, count): void => this.receive(stream, source, at, count),
      ended: (): void => this.#outputEnded(stream),
    };
    this.outputs.set(stream, output);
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
    if (this.#status === undefined || this.outputs.size > 0) return;
    this.sandbox.kernel.timers.cancel(this.#detaching);
    this.timeout.end();
    this.awaited = false;
    this.input?.end();
    this.sandbox.jobs.delete(this.id);
  }
}

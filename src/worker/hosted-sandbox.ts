import { EIO } from '../base/errno.ts';
import type { SystemImage } from '../fs/image/system-image.ts';
import type { Source } from '../fs/inode.ts';
import type { Volume } from '../fs/volume.ts';
import type { Allowance } from '../kernel/allowance.ts';
import type { Kernel, KernelHost } from '../kernel/kernel.ts';
import { HostAgent } from '../kernel/process/routines.ts';
import type { Routine } from '../kernel/process/task.ts';
import type { Loaded } from '../kernel/sources.ts';
import type { Sleeper, WaitQueue } from '../kernel/wait-queue.ts';
import type { Post } from '../platform/types.ts';
import type { Carried, HostEvent, HostServices, SandboxSettings, Toolset } from '../protocol/slot.ts';
import { HostSockets } from './host-sockets.ts';
import type { HostedJob } from './hosted-job.ts';
import { carriedOf, kernelFor } from './kernel-for.ts';
import { LiveState } from './live/live-state.ts';
import { Outbox } from './outbox.ts';
import { Pace } from './pace.ts';
import { ProgramLoader } from './program-loader.ts';
import type { RemoteTask } from './remote/remote-task.ts';
import { Spreader } from './remote/spreader.ts';
import { RepeatableRun } from './repeatable-run.ts';
import { Reporter } from './reporter.ts';
import { Rest } from './rest.ts';
import type { Slot } from './slot.ts';
import { WakeTimer } from './wake-timer.ts';

/** A sandbox runs this long before messages, and other sandboxes, get a turn. */
const TURN_MS = 2;
/** Shorter while a program runs in another worker, since each of its system calls is a message. */
const TURN_WITH_REMOTE_MS = 0.25;

export interface Installed {
  readonly image: SystemImage;
  readonly moduleKeys: Toolset['moduleKeys'];
  readonly builds: Toolset['builds'];
}

/**
 * A kernel in its slot. Each sandbox takes its own turns on the event loop: that shares the thread fairly, and on edge
 * runtimes keeps one request from waiting on another's timer.
 */
export class HostedSandbox implements KernelHost {
  readonly kernel: Kernel;
  readonly loader: ProgramLoader;
  readonly outbox = new Outbox();
  readonly rest = new Rest();
  readonly sockets = new HostSockets(this);
  readonly live = new LiveState(this);
  readonly jobs = new Map<number, HostedJob>();
  /** The host's calls on files that are under way. */
  readonly agents = new Set<HostAgent>();
  /** The rows of their long results that the host has yet to fetch. */
  readonly unfetched = new Map<number, Iterator<unknown[]>>();
  readonly repeatable: RepeatableRun | undefined;
  /** How many other results the host is waiting for. */
  awaited = 0;
  /** The programs that are in other workers. */
  readonly remoteTasks = new Set<RemoteTask>();
  #spreader: Spreader | undefined;
  readonly #asked = new Map<number, (answer: unknown) => void>();
  readonly #pace: Pace;
  readonly #reporter: Reporter;
  readonly #timer: WakeTimer;
  #nextAsk = 1;
  #deferred: (() => void)[] = [];
  readonly #postponed: (() => void)[] = [];
  #holding = false;
  #state: 'idle' | 'scheduled' | 'running' | 'closed' = 'idle';
  #nextTurn = { keepAlive: false };

  constructor(
    readonly slot: Slot,
    readonly id: number,
    readonly post: Post,
    readonly settings: SandboxSettings,
    readonly installed: Installed,
    volume: Volume,
    carried: Carried | undefined,
    readonly allowance: Allowance | undefined,
  ) {
    if (settings.journaled) volume.recordChanges();
    this.repeatable = settings.deterministic && new RepeatableRun(this);
    this.loader = new ProgramLoader(this);
    this.kernel = kernelFor(this, volume, carried);
    this.#reporter = new Reporter(this);
    this.#pace = new Pace(this.kernel.runQueue);
    this.#timer = new WakeTimer(slot.loop, () => this.turn());
  }

  get carried(): Carried {
    return carriedOf(this.kernel);
  }

  get paused(): boolean {
    return this.live.pause !== undefined || this.live.standsStill;
  }

  get letsProcessesRun(): boolean {
    return !this.#reporter.hostIsBehind && !this.hasAgentAtWork && !this.paused;
  }

  get waitsForHost(): boolean {
    return this.#asked.size + this.agents.size > 0;
  }

  get waitedFor(): boolean {
    return this.awaited > 0 || this.agents.size > 0;
  }

  /**
   * Does what the host asks, replies if `request` is not zero, and runs whatever that has made ready. A call that is not
   * urgent waits for those before it, where they are still at work.
   */
  serve(request: number, call: () => unknown, urgent: boolean): void {
    const answer = (): void => {
      this.rest.end();
      const result = call();
      const reply = (value: unknown): void => this.acknowledge(['reply', request, this.outbox.unwrap(value)]);
      if (result instanceof Promise)
        result.then(
          (value) => request && this.turn(() => reply(value)),
          (error) => this.turn(() => this.#break(error)),
        );
      else if (request) reply(result);
    };
    if (!urgent) this.#postponed.push(answer);
    this.turn(urgent ? answer : undefined);
  }

  /** Sends an event that the host may act on as a result, so the changes to the files so far go with it. */
  acknowledge(event: HostEvent): void {
    this.outbox.add(event);
    this.#reporter.hasResult = true;
  }

  /** Runs no process in this turn, so that the journal which ends it shows the files as they are now. */
  holdProcesses(): void {
    this.#holding = true;
  }

  /** `done` is called inside a later turn. */
  ask<Name extends keyof HostServices>(
    service: Name,
    args: Parameters<HostServices[Name]>,
    done: (answer: Awaited<ReturnType<HostServices[Name]>>) => void,
  ): void {
    this.#asked.set(this.#nextAsk, done as (answer: unknown) => void);
    this.outbox.add(['ask', this.#nextAsk++, service, args]);
    this.workArrived();
  }

  answered(request: number, answer: unknown): void {
    const done = this.#asked.get(request);
    this.#asked.delete(request);
    done?.(answer);
  }

  /** Answers that a load has failed. Returns the jobs that have a process which was waiting for it. */
  failLoad(request: number): number[] {
    const asleep = [...this.kernel.processes.values()].filter(({ sleeping }) => sleeping);
    this.answered(request, EIO);
    const woken = new Set(asleep.filter(({ sleeping }) => !sleeping).map(({ job }) => job));
    return [...this.jobs.values()].filter(({ job }) => woken.has(job)).map(({ id }) => id);
  }

  load(source: Source, isDirectory: boolean, done: (loaded: Loaded) => void): void {
    this.ask('loadSource', [source, isDirectory], done);
  }

  /** Makes system calls for the host. */
  perform<T>(work: (agent: HostAgent) => Routine<T>): Promise<T> {
    const agent = new HostAgent(this.kernel, (callback) => this.defer(callback));
    this.repeatable?.agentStarted(agent);
    this.agents.add(agent);
    const ending =
      <Outcome>(settle: (outcome: Outcome) => void) =>
      (outcome: Outcome): void => {
        this.agents.delete(agent);
        settle(outcome);
      };
    return new Promise((resolve, reject) => agent.perform(work(agent), ending(resolve), ending(reject)));
  }

  /** Tries again after each wake-up, outside any system call, until there is an answer. */
  until<T>(queue: WaitQueue, awaited: boolean, attempt: () => T | undefined): Promise<T> {
    this.awaited += Number(awaited);
    return new Promise((resolve) => {
      const sleeper: Sleeper = { wake: () => this.defer(retry) };
      const retry = (): void => {
        const answer = attempt();
        if (answer === undefined) queue.add(sleeper);
        else {
          this.awaited -= Number(awaited);
          resolve(answer);
        }
      };
      retry();
    });
  }

  /** Runs a callback soon, outside any system call. */
  defer(callback: () => void): void {
    this.#deferred.push(callback);
    this.workArrived();
  }

  workArrived(): void {
    const keepAlive = this.#keepsAlive;
    // A turn that was scheduled while nobody waited would let Node exit.
    if (this.#state !== 'idle' && (this.#state !== 'scheduled' || this.#nextTurn.keepAlive || !keepAlive)) return;
    const turn = { keepAlive };
    this.#nextTurn = turn;
    this.#state = 'scheduled';
    const begin = (): void => {
      if (this.#nextTurn !== turn) return;
      if (this.#state === 'scheduled') this.#state = 'idle';
      this.turn();
    };
    this.slot.loop.soon(begin, keepAlive, this.#pace.yielded());
  }

  /** Runs `first`, then the processes unless their next turn is already scheduled, and tells the host what happened. */
  turn(first?: () => void): void {
    const before = this.#state;
    if (before === 'closed') return;
    if (before === 'running') {
      first?.();
      return;
    }
    this.#state = 'running';
    let more = false;
    try {
      this.kernel.readClock();
      first?.();
      while (this.#mayServe && !this.#holding) this.#postponed.shift()?.();
      more = before === 'scheduled' || this.#holding || this.#runProcesses() || this.#mayServe;
      this.#holding = false;
      if (more && this.kernel.processors > 1) {
        this.#spreader ??= new Spreader(this);
        this.#spreader.look();
      }
    } catch (error) {
      this.#break(error);
    }
    this.kernel.memory.share?.update();
    this.#reporter.flush(more);
    more = this.#reporter.letHostCatchUp() || more;
    this.#state = before;
    if (more) this.workArrived();
    this.#armTimer(more);
    this.repeatable?.deadlocks.check(more);
  }

  /** The host will hear of none of it. */
  endEverything(): void {
    this.#postponed.length = 0;
    for (const job of this.jobs.values()) job.abandon();
    this.kernel.killEverything();
  }

  /** For good. The reply that ends this turn brings the processes. */
  standStill(): void {
    this.#postponed.length = 0;
    if (this.live.pause !== 'resuming') this.live.pause = 'ending';
  }

  close(): void {
    this.#state = 'closed';
    this.#timer.cancel();
    this.#reporter.close();
    this.repeatable?.deadlocks.close();
    this.endEverything();
    this.kernel.memory.share?.close();
    this.outbox.take();
    this.slot.pool.forget(this.loader.tenant);
  }

  get #keepsAlive(): boolean {
    return this.slot.inWorker || this.waitedFor || this.#deferred.length > 0 || this.repeatable?.settling === true;
  }

  /** A long call on files gives way to other sandboxes, but to nothing of its own: to that it is one step. */
  get hasAgentAtWork(): boolean {
    if (this.agents.size > 0) for (const agent of this.agents) if (!agent.sleeping) return true;
    return false;
  }

  get #mayServe(): boolean {
    return (
      this.#postponed.length > 0 && !this.hasAgentAtWork && !this.repeatable?.postponesCalls && this.live.takesCalls
    );
  }

  /** Returns whether there is more to run. */
  #runProcesses(): boolean {
    const { kernel } = this;
    const now = kernel.deterministic ? this.slot.loop.preciseNow : (): number => kernel.lastSeenTime;
    const endsAt = now() + (this.remoteTasks.size > 0 ? TURN_WITH_REMOTE_MS : TURN_MS);
    while (this.#pace.mayStep() && now() < endsAt) {
      if (this.#deferred.length > 0) {
        for (const callback of this.#deferred.splice(0)) callback();
        kernel.readClock();
      }
      const mayRun = this.letsProcessesRun && (this.repeatable?.mayStep() ?? true);
      if (mayRun && kernel.step()) this.live.stepped();
      else if (this.#deferred.length === 0) return false;
    }
    return true;
  }

  /** A sandbox that is busy needs no timer, since each turn looks at the clock. */
  #armTimer(busy: boolean): void {
    const { kernel } = this;
    const rests = this.paused || (!busy && !this.waitedFor && this.#asked.size === 0 && this.rest.begin(kernel));
    const next =
      busy || rests || kernel.deterministic || this.#reporter.hostIsBehind ? Infinity : kernel.timers.nextDeadline;
    // On the caller's thread, only a timer keeps Node running while a call waits for something else.
    const deadline = !busy && this.waitedFor && !this.slot.inWorker ? Math.min(next, Number.MAX_VALUE) : next;
    this.#timer.set(deadline, kernel.lastSeenTime, this.#keepsAlive);
  }

  #break(error: unknown): void {
    this.live.goOn();
    this.endEverything();
    this.acknowledge(['broke', error instanceof Error ? error.message : String(error)]);
  }
}

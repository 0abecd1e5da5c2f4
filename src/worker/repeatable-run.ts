import type { HostAgent } from '../kernel/process/routines.ts';
import { OUTPUT_WINDOW } from '../protocol/slot.ts';
import { DeadlockWatch } from './deadlock-watch.ts';
import { FakeSleeps } from './fake-sleeps.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';

/** About half a second of work. */
const SETTLING_FUEL = 100_000_000;
/** How much virtual time a server gets to listen, when the host waits for that. */
export const START_UP_MS = 10_000;

/** Something on the host for which the whole sandbox may have to wait. */
export interface Holder {
  readonly holds: boolean;
  /** It is a function of the owner's, which may sleep. */
  readonly isFake?: boolean;
  /** The host has made a call that overlaps it, and that it may be waiting for. */
  letGo(): void;
}

/**
 * Decides when a deterministic sandbox runs, so that nothing depends on the host's timing. It runs while the host waits
 * for a result. After a call that has none, such as `spawn`, it settles: it runs until every process waits, but the clock
 * does not jump. Calls that come meanwhile are postponed, so they find the same state however late they are.
 */
export class RepeatableRun {
  readonly holders = new Set<Holder>();
  /** Whether a port has been opened since the last `spawn`. */
  portOpened = true;
  /** The holder whose `fs` call each agent makes. While that is blocked, the sandbox has to run. */
  readonly #principals = new WeakMap<HostAgent, Holder>();
  #settling: { readonly untilFuel: number; outputLeft: number; readonly portDeadline?: number } | undefined;
  #waitsForFake = false;

  readonly sleeps: FakeSleeps;
  readonly deadlocks: DeadlockWatch;

  constructor(readonly sandbox: HostedSandbox) {
    this.sleeps = new FakeSleeps(sandbox);
    this.deadlocks = new DeadlockWatch(sandbox);
  }

  /** Whether a command is at work, or a program waits for a faked fetch. */
  get hasFakes(): boolean {
    return [...this.holders].some(({ isFake }) => isFake) || this.sandbox.sockets.fakes.length > 0;
  }

  get settling(): boolean {
    return this.#settling !== undefined;
  }

  /** A fake may be waiting for a call, so none is postponed behind it. */
  get postponesCalls(): boolean {
    return this.settling && !this.#waitsForFake && !this.holder;
  }

  get holder(): Holder | undefined {
    for (const holder of this.holders) {
      const blocked = (agent: HostAgent): boolean => agent.sleeping && this.#principals.get(agent) === holder;
      if (holder.holds && ![...this.sandbox.agents].some(blocked)) return holder;
    }
    return undefined;
  }

  agentStarted(agent: HostAgent): void {
    const { holder } = this;
    if (holder) this.#principals.set(agent, holder);
  }

  settle(): void {
    this.#settling = { untilFuel: this.sandbox.kernel.runQueue.fuelUsed + SETTLING_FUEL, outputLeft: OUTPUT_WINDOW };
  }

  /** Lets what was spawned last run, and the clock jump, until it listens. */
  settleUntilPort(): void {
    const portDeadline = this.sandbox.kernel.clock.monotonic() + START_UP_MS;
    if (!this.portOpened) this.#settling = { untilFuel: Infinity, outputLeft: OUTPUT_WINDOW, portDeadline };
  }

  /** Output that nobody waits for ends the settling before the host could fall behind with it. */
  wrote(bytes: number): void {
    if (this.#settling) this.#settling.outputLeft -= bytes;
  }

  /** Called for new work. While other work is under way that is live input, which must not wait for a fake. */
  overlap(): void {
    if (!this.sandbox.waitedFor && !this.settling) return;
    for (const holder of [...this.holders]) if (holder.holds) holder.letGo();
    this.sandbox.sockets.letGoOfFakes();
  }

  mayStep(): boolean {
    if (this.#mayGoOn()) return true;
    if (!this.#waitsForFake && !this.holder?.isFake) return false;
    const commands = [...this.holders].filter(({ isFake, holds }) => isFake && holds);
    return this.sleeps.dealTo([...this.sandbox.sockets.silentFakes, ...commands]) && this.mayStep();
  }

  #mayGoOn(): boolean {
    const { kernel, sockets, waitedFor } = this.sandbox;
    this.#waitsForFake = false;
    if (kernel.paused) return false;
    if (this.#hasHadEnough()) this.#settling = undefined;
    if (this.holder || (!waitedFor && !this.#settling)) return false;
    this.#waitsForFake = !sockets.letFakesAct() || (!kernel.runQueue.hasWork && sockets.owesBytes);
    if (this.#waitsForFake) return false;
    if (kernel.runQueue.hasWork || kernel.timers.nextDeadline <= (this.#settling?.portDeadline ?? -1)) return true;
    this.#settling = undefined;
    return waitedFor;
  }

  #hasHadEnough(): boolean {
    if (!this.#settling) return false;
    const { untilFuel, outputLeft, portDeadline } = this.#settling;
    const { runQueue, clock } = this.sandbox.kernel;
    if (portDeadline !== undefined && (this.portOpened || clock.monotonic() > portDeadline)) return true;
    return runQueue.fuelUsed >= untilFuel || outputLeft <= 0;
  }
}

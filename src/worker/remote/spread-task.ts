import { PortedGuest } from '../../abi/ported/guest.ts';
import type { Steps } from '../../base/slices.ts';
import { buffersOf, type Work } from '../../protocol/runner.ts';
import type { HostedSandbox } from '../hosted-sandbox.ts';
import { Advances } from './advances.ts';
import { RemoteTask } from './remote-task.ts';

/** Each move copies it. */
const MAX_SPREAD_BYTES = 128 * 1024 * 1024;
/** A process comes home if, over this long, it has computed for less than that share of the time. */
const REVIEW_MS = 15;
const LEAST_SHARE = 0.5;

/** Near its limit, a sandbox needs each heap's growth to be answered by the kernel itself. */
const hasMemoryToSpare = ({ kernel: { memory } }: HostedSandbox): boolean => memory.hasRoomFor(memory.used);

/** Only an instance's memory is the process's alone: a parked image may be a checkpoint's too. */
export const maySpread = (sandbox: HostedSandbox, guest: PortedGuest): boolean =>
  guest.process.task === guest &&
  guest.hasInstance &&
  !guest.threads &&
  guest.sideModules.length === 0 &&
  !guest.process.mappings?.of(guest.process).size &&
  !guest.process.stopped &&
  guest.process.memoryBytes <= MAX_SPREAD_BYTES &&
  hasMemoryToSpare(sandbox) &&
  !sandbox.paused;

/** One stay of a busy process in a slot that was idle. The process goes on at home until the runner is ready. */
export class SpreadTask extends RemoteTask {
  #copying: Steps<void> | undefined;
  #reviewedAt: number | undefined;
  #workMs = 0;

  constructor(
    sandbox: HostedSandbox,
    readonly guest: PortedGuest,
    line: MessagePort,
    readonly onEnd: () => void,
  ) {
    super(sandbox, guest.process, guest.program, line);
    this.advances = new Advances(guest.process);
  }

  /** Whether it has mostly waited, for its calls to be answered or for other processes. */
  hasIdled(): boolean {
    const now = this.sandbox.kernel.lastSeenTime;
    if (this.#reviewedAt === undefined || now - this.#reviewedAt < REVIEW_MS) return false;
    const share = this.#workMs / (now - this.#reviewedAt);
    this.#reviewedAt = now;
    this.#workMs = 0;
    return share < LEAST_SHARE;
  }

  override run(fuel: number): number {
    if (!this.#copying) return super.run(fuel);
    if (!this.#copying.next().done) return fuel;
    this.#copying = undefined;
    const { state } = this.guest;
    this.guest.dispose();
    // The program makes its waiting call again, and may not have been told of a signal.
    this.process.attention = true;
    this.start(state, buffersOf(state));
    return super.run(fuel);
  }

  override recall(): void {
    if (!this.#copying) {
      super.recall();
      return;
    }
    this.#copying = undefined;
    this.process.task = this.guest;
    this.dispose();
  }

  override dispose(): void {
    if (this.place === 'gone') return;
    if (this.#copying) this.guest.dispose();
    super.dispose();
    this.onEnd();
  }

  protected override runnerIsReady(): void {
    const { sandbox, process, guest } = this;
    // A call that has begun may have put something in the program's memory already.
    if (!maySpread(sandbox, guest) || process.call?.progress || process.call?.taken || process.call?.exclusive) {
      this.dispose();
      return;
    }
    this.#copying = guest.copyAhead();
    sandbox.remoteTasks.add(this);
    process.task = this;
    process.wake();
  }

  protected isBetterAtHome({ ms }: Work): boolean {
    if (this.#reviewedAt === undefined) this.#reviewedAt = this.sandbox.kernel.lastSeenTime;
    else this.#workMs += ms;
    return this.hasIdled() || !hasMemoryToSpare(this.sandbox);
  }

  protected guestAtHome(): PortedGuest {
    this.dispose();
    return new PortedGuest(this.process, this.sandbox.loader, this.program);
  }
}

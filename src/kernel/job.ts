import { SIGKILL } from './constants.ts';
import type { Process } from './process.ts';

export interface JobObserver {
  /** The first process has ended, with this wait status. */
  leaderExited(status: number): void;
  outOfFuel(): void;
}

/** All that descends from one process that the host started, however it has detached itself. */
export class Job {
  readonly processes = new Set<Process>();
  leader: Process | undefined;

  constructor(
    readonly observer: JobObserver,
    public fuelLeft: number,
  ) {}

  burn(fuel: number): void {
    this.fuelLeft -= fuel;
    if (this.fuelLeft < 0) this.observer.outOfFuel();
  }

  kill(): void {
    for (const process of [...this.processes]) process.signal(SIGKILL);
  }
}

import type { ByteString } from '../../base/bytes.ts';
import { SIGKILL } from '../../base/constants.ts';
import type { Errno } from '../../base/errno.ts';
import type { Process } from './process.ts';

export interface JobObserver {
  /** The first process has ended, with this wait status. */
  leaderExited(status: number): void;
  outOfFuel(): void;
}

/** Feeds a named session's shell. See calls/session.ts. */
export interface ScriptSource {
  scriptDone(status: number, cwd: ByteString): void;
  nextScript(room: number): ByteString | Errno;
}

/** All that descends from one process that the host started, however it has detached itself. */
export class Job {
  readonly processes = new Set<Process>();
  leader: Process | undefined;
  scripts: ScriptSource | undefined;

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

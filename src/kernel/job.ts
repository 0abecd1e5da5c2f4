import type { ByteString } from '../fs/bytes.ts';
import type { Errno } from '../fs/errno.ts';
import { SIGKILL } from './constants.ts';
import type { Process } from './process.ts';

export interface JobObserver {
  /** The first process has ended, with this wait status. */
  leaderExited(status: number): void;
  outOfFuel(): void;
}

/** Feeds a named session's shell. See calls/session.ts. */
export interface CommandSource {
  commandDone(status: number, cwd: ByteString): void;
  nextCommand(room: number): ByteString | Errno;
}

/** All that descends from one process that the host started, however it has detached itself. */
export class Job {
  readonly processes = new Set<Process>();
  leader: Process | undefined;
  commands: CommandSource | undefined;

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

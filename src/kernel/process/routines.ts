import { BLOCKED } from '../../base/errno.ts';
import type { Kernel } from '../kernel.ts';
import { Process } from './process.ts';
import type { Routine, Task } from './task.ts';

/** Makes a system call for `process`, and again after each sleep, until it has an answer. It gives way once a ration is spent. */
export function* retry<T>(process: Process, call: () => T): Routine<T> {
  if (process.mustGiveWay) yield;
  for (;;) {
    const result = call();
    if (result !== BLOCKED) {
      process.endCall();
      return result;
    }
    yield;
  }
}

/** Runs a routine as a process's program. The routine ends by making the process exit or execute something. */
export class RoutineTask implements Task {
  constructor(readonly routine: Routine) {}

  run(fuel: number): number {
    this.routine.next();
    return fuel;
  }

  dispose(): void {}
}

/** A process with no pid, through which the host uses files and sockets. It runs outside the run queue's turns. */
export class HostAgent extends Process {
  #resume: (() => void) | undefined;

  /** `defer` runs its callback soon, but outside any system call. */
  constructor(
    kernel: Kernel,
    readonly defer: (callback: () => void) => void,
  ) {
    super(kernel, 0, undefined);
  }

  /** Runs a routine to its end, which may be at once, and then lets go of whatever it left open. */
  perform<T>(routine: Routine<T>, done: (result: T) => void, failed: (error: unknown) => void): void {
    this.#resume = (): void => {
      if (this.exited) return;
      try {
        this.debt = 0;
        const step = routine.next();
        if (step.done) {
          this.releaseResources();
          done(step.value);
        } else if (!this.sleeping) this.schedule();
      } catch (error) {
        this.releaseResources();
        failed(error);
      }
    };
    this.#resume();
  }

  override signal(): void {}

  override schedule(): void {
    if (this.#resume && !this.exited) this.defer(this.#resume);
  }
}

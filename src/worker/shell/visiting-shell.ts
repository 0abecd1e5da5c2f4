import { LARGE_HEAP_BYTES } from '../../abi/instance-pool.ts';
import { type PortedContext, PortedGuest, type PortedState } from '../../abi/ported/guest.ts';
import type { PortedModule } from '../../abi/ported/instance.ts';
import type { Process } from '../../kernel/process/process.ts';

/** The shell's place in the shell worker. */
interface Home {
  start(state: PortedState): void;
  dispose(): void;
}

/** An interactive bash that runs a command beside its kernel, where a system call is no message, until its next prompt. */
export class VisitingShell extends PortedGuest {
  constructor(
    process: Process,
    context: PortedContext,
    program: PortedModule,
    readonly home: Home,
  ) {
    super(process, context, program);
  }

  override run(fuel: number): number {
    const left = super.run(fuel);
    const { runnable, posixSession, memoryBytes } = this.process;
    if (!this.disposed && !runnable && posixSession.terminal?.isBusy === false && memoryBytes <= LARGE_HEAP_BYTES)
      this.home.start(this.state);
    return left;
  }

  override dispose(): void {
    super.dispose();
    this.home.dispose();
  }
}

import { AT_FDCWD } from '../base/constants.ts';
import { ENOENT } from '../base/errno.ts';
import { programFile } from '../fs/image/program-file.ts';
import { S_IFREG } from '../fs/inode.ts';
import { Populator } from '../fs/populate.ts';
import { calls } from '../kernel/calls/index.ts';
import { describeWaits } from '../kernel/proc/waits.ts';
import type { FaultRule } from '../kernel/process/faults.ts';
import { retry } from '../kernel/process/routines.ts';
import type { Routine } from '../kernel/process/task.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';

/** Runs the sandbox until its clock has moved on so far, and then until every process waits. */
function advanceClock(sandbox: HostedSandbox, milliseconds: number): Promise<void> {
  const { timers, clock } = sandbox.kernel;
  sandbox.awaited++;
  return new Promise((resolve) =>
    timers.add(clock.monotonic() + milliseconds, () => {
      sandbox.awaited--;
      sandbox.repeatable?.settle();
      resolve();
    }),
  );
}

/** The calls behind the clock, faults and the other aids to tests. */
export const testCalls = {
  /** The reply waits for any settling that is under way. With `again`, that begins anew. */
  settle({ repeatable }: HostedSandbox, again: boolean): void {
    if (!again) return;
    repeatable?.overlap();
    repeatable?.settle();
  },

  advanceClock,

  sleep(sandbox: HostedSandbox, milliseconds: number): Promise<void> {
    const { repeatable } = sandbox;
    if (repeatable?.hasFakes) return repeatable.sleeps.add(milliseconds);
    return milliseconds === Infinity ? new Promise(() => {}) : advanceClock(sandbox, milliseconds);
  },

  addFault({ kernel }: HostedSandbox, rule: Omit<FaultRule, 'id'>): number {
    // Those that have ended keep their numbers, so that ending one twice does no harm.
    return kernel.faults.push({ ...rule, id: kernel.faults.length + 1 });
  },

  endFault({ kernel }: HostedSandbox, id: number): void {
    const rule = kernel.faults[id - 1];
    if (rule) rule.times = 0;
  },

  describeWaits: ({ kernel }: HostedSandbox): string => describeWaits(kernel),

  /** Gives a file to each command at a path of the sandbox's own that has none, so that scripts find it. */
  placeStandIns(sandbox: HostedSandbox): Promise<void> {
    const { volume, image } = sandbox.kernel;
    return sandbox.perform(function* (agent): Routine {
      for (const [path, program] of image.standIns) {
        const isMounted = sandbox.settings.mounts?.some(({ mount }) => path.startsWith(`${mount}/`));
        if (isMounted || (yield* retry(agent, () => calls.fstatat(agent, AT_FDCWD, path, 0))) !== ENOENT) continue;
        const entry = { path, mode: S_IFREG | 0o755, bytes: programFile(program) };
        new Populator(volume, agent.now()).put(volume.root, entry);
      }
    });
  },
};

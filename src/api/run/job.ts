import { limitError, SandboxError } from '../../base/errors.ts';
import type { JobListener } from '../../host/job-table.ts';
import { leaveCrowdedSlot } from '../../host/moving.ts';
import type { ResumedJob } from '../../protocol/live.ts';
import type { JobEvents, JobSpec } from '../../protocol/slot.ts';
import { type Context, launchError } from '../context.ts';

/**
 * Why a job has failed. After `start` and `limit` the slot ends what was running by itself, and after `loss` that is gone.
 * After `load`, a program or file could not be fetched, and the job goes on unless it is stopped. So it does after `stuck`.
 */
export type FailureCause = 'start' | 'limit' | 'load' | 'stuck' | 'loss';

const DEADLOCK = 'deadlock: every process is waiting, and nothing can ever run again';

/** What `exec`, `spawn`, a session and the shell each do with their job. */
export interface JobOwner
  extends Partial<Pick<JobEvents, 'output' | 'outputEnded' | 'exited' | 'scriptDone' | 'scriptSkipped'>> {
  running?(pid: number): void;
  failed(error: SandboxError, cause: FailureCause): void;
  /** Nothing follows. There is no status if the first process was not seen to end. */
  finished(status: number | undefined): void;
}

/**
 * Starts a job or takes over one that was resumed, and turns each way in which it can go wrong into an error for its
 * owner. Returns its number.
 */
export function startJob(
  { link }: Context,
  job: JobSpec | ResumedJob,
  owner: JobOwner,
  transfer?: Transferable[],
): number {
  const { limits } = link.settings;
  let status: number | undefined;
  let running = false;
  const spec = 'id' in job ? { file: 'the program', cwd: 'its folder' } : job;
  const listener: JobListener = {
    output: owner.output,
    outputEnded: owner.outputEnded,
    scriptDone: owner.scriptDone,
    scriptSkipped: owner.scriptSkipped,
    refused: () => owner.failed(limitError('processes', limits.processes), 'start'),
    started: (pid, failure) => {
      running = !failure;
      if (failure) owner.failed(launchError(spec, failure, link.programs.hints.get(spec.file)), 'start');
      else owner.running?.(pid);
    },
    exceeded: (limit) => owner.failed(limitError(limit, limits[limit]), 'limit'),
    stuck: (waits) => owner.failed(new SandboxError('TIMEOUT', `${DEADLOCK}\n\n${waits}`), 'stuck'),
    loadFailed: (error) => owner.failed(error, running ? 'load' : 'start'),
    exited: (ended, fault) => {
      status = ended;
      owner.exited?.(ended, fault);
    },
    finished: () => owner.finished(status),
    lost: (loss) => {
      owner.failed(loss, 'loss');
      owner.finished(status);
    },
  };
  if ('id' in job) return link.jobs.adopt(job, listener);
  leaveCrowdedSlot(link);
  return link.startJob(job, listener, transfer);
}

/** The key of the methods that take over a resumed job, which are not for users. */
export const RESUME = Symbol('resume');

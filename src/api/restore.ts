import type { CallQueue } from '../base/call-queue.ts';
import { restoredError } from '../base/errors.ts';
import type { Volume } from '../fs/volume.ts';
import { type Moment, restoreMoment } from '../host/moments.ts';
import type { MountTable } from '../host/mounts/mount-table.ts';
import type { Rewind } from '../host/rewind/index.ts';
import type { Context } from './context.ts';

/** What a checkpoint holds. */
export interface Kept {
  readonly moment: Moment;
  /** They show the host's files as they were before the sandbox changed them. */
  readonly mounts: MountTable | undefined;
}

/** Takes a sandbox back to a checkpoint, with its queue, its mounts and those who follow its files. */
export async function restore(context: Context, queue: CallQueue, { moment, mounts: past }: Kept): Promise<void> {
  const { link, mounts, restoreListeners } = context;
  const files = moment.files.forkWithOrphans();
  let resume: ReturnType<CallQueue['pause']> | undefined = queue.pause();
  let rewind: Rewind | undefined;
  let paths: string[] = [];

  const prepareHost = async (present: Volume | undefined): Promise<void> => {
    const { Rewind, Since } = await import('../host/rewind/index.ts');
    rewind = mounts && past && new Rewind(mounts, past);
    if (present && restoreListeners.size > 0)
      paths = await new Since(link, { files: moment.files, mounts: past }, { files: present, mounts }).paths();
    await rewind?.prepare(files);
  };
  const prepare = async (present: Volume | undefined): Promise<void> => {
    if (mounts || restoreListeners.size > 0) await prepareHost(present);
    resume?.(restoredError);
    resume = undefined;
  };
  const commit = async (): Promise<void> => {
    for (const listener of restoreListeners) listener(paths);
    await rewind?.commit();
  };
  try {
    await restoreMoment(link, { ...moment, files }, { prepare, commit });
  } finally {
    resume?.();
    await rewind?.abandon();
  }
}

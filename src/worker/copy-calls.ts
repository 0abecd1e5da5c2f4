import type { Errno } from '../base/errno.ts';
import { type FlatJournal, restoreJournal } from '../fs/formats/flat-journal.ts';
import type { Inode } from '../fs/inode.ts';
import type { Volume } from '../fs/volume.ts';
import type { MountAnswers } from '../kernel/mounts/messages.ts';
import type { Mounts } from '../kernel/mounts/mounts.ts';
import { retry } from '../kernel/process/routines.ts';
import type { Routine } from '../kernel/process/task.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';

/** The calls through which the host keeps its copy of the files, and its mounts, in step with the kernel. */
export const copyCalls = {
  addFiles: ({ kernel }: HostedSandbox, files: FlatJournal): void => kernel.volume.apply(restoreJournal(files)),

  /**
   * The reply's journal brings the host's copy up to date. A sandbox that has none is on the caller's thread, so it can
   * hand one over. With `keep`, journals follow from now on.
   */
  copyFiles(sandbox: HostedSandbox, purpose?: 'keep' | 'review'): Volume | undefined {
    const { volume, mounts } = sandbox.kernel;
    sandbox.holdProcesses();
    if (purpose === 'keep') volume.recordChanges();
    if (purpose === 'review') mounts?.beginReview();
    return sandbox.settings.journaled ? undefined : volume.fork();
  },

  /** Loads lazy files. If one fails, it gives that one's position and why. */
  loadFiles(sandbox: HostedSandbox, inos: readonly number[]): Promise<[at: number, errno: Errno] | undefined> {
    return sandbox.perform(function* (agent): Routine<[number, Errno] | undefined> {
      for (const [at, ino] of inos.entries()) {
        const errno = yield* retry(agent, () => {
          // A process may have removed it during an earlier load.
          const inode: Inode | undefined = agent.volume.get(ino);
          return inode?.source ? agent.load(inode) : 0;
        });
        if (errno) return [at, errno];
      }
      return undefined;
    });
  },

  mountAnswers: ({ kernel }: HostedSandbox, answers: MountAnswers): void => kernel.mounts?.channel.answer(answers),

  endReview: ({ kernel }: HostedSandbox, outcomes: Parameters<Mounts['endReview']>[0]): void =>
    kernel.mounts?.endReview(outcomes),

  /** The reply brings the last of what the processes have written. A live store gets them as they are. */
  finish(sandbox: HostedSandbox): void {
    if (sandbox.settings.live) sandbox.standStill();
    else sandbox.endEverything();
  },
};

import { pathOfVisit, survey, writeSnapshot } from '../fs/formats/snapshot-writer.ts';
import type { Inode } from '../fs/inode.ts';
import { isComplete } from '../fs/mounted.ts';
import { retry } from '../kernel/process/routines.ts';
import type { Routine } from '../kernel/process/task.ts';
import { FileFailure } from './file-operations.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';

export const snapshotCalls = {
  /** Loads whatever is lazy, and then takes all the files at one instant. */
  snapshot(sandbox: HostedSandbox): Promise<Uint8Array | FileFailure> {
    return sandbox.perform(function* (agent): Routine<Uint8Array | FileFailure> {
      const { volume } = agent;
      for (let pass = 0; ; pass++) {
        const { visits, unloaded: lazy } = survey(volume);
        // The first pass brings mounted folders up to date.
        const unloaded = lazy.filter(({ ino }) => pass === 0 || !isComplete(volume.get(ino)));
        if (unloaded.length === 0) return writeSnapshot(volume, visits);
        for (const visit of unloaded) {
          const errno = yield* retry(agent, () => {
            // A process may have removed it during an earlier load.
            const inode: Inode | undefined = volume.get(visit.ino);
            return inode?.source ? agent.load(inode) : 0;
          });
          if (errno) return new FileFailure(errno, 'read', pathOfVisit(visit));
        }
      }
    });
  },
};

import packages from 'hermitsh:programs';
import { availableParallelism } from 'node:os';
import { fetchTraits } from './node-fetch.ts';
import { readUrl } from './node-files.ts';
import { connectLingering } from './node-lingering.ts';
import { createHash, inflate, loop } from './node-thread.ts';
import { newWorker } from './node-worker.ts';
import { type Platform, RETAINED_BYTES, ROOMY_LIMITS, type WorkerHandle } from './types.ts';

export const platform: Platform = {
  loop,
  createHash,
  inflate,
  cores: availableParallelism(),
  packages,
  defaultLimits: ROOMY_LIMITS,
  fetchTraits,

  startWorker(receive: (message: unknown) => void, lost: (reason: string) => void): WorkerHandle {
    const worker = newWorker();
    let cause = 'it exited';
    worker.on('error', (error: Error) => {
      cause = error.message;
    });
    worker.on('exit', () => lost(cause));
    return {
      post: connectLingering(worker, receive),
      keepAlive: (keep) => (keep ? worker.ref() : worker.unref()),
      terminate: () => void worker.terminate(),
    };
  },

  poolBudget: () => ({ instances: 64, retainedBytes: RETAINED_BYTES }),

  read: readUrl,
};

import packages from 'hermitsh:programs';
import workerSource from 'hermitsh:worker';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { fetchTraits } from './node-fetch.ts';
import { readUrl } from './node-files.ts';
import { connectLingering } from './node-lingering.ts';
import { createHash, loop } from './node-thread.ts';
import { type Platform, RETAINED_BYTES, ROOMY_LIMITS, type WorkerHandle } from './types.ts';

/** The source would be parsed more than once if it were given as the script, or had a function around it. */
const BOOT = "require('node:vm').compileFunction(require('node:worker_threads').workerData, ['require'])(require)";

export const platform: Platform = {
  loop,
  createHash,
  cores: availableParallelism(),
  packages,
  defaultLimits: ROOMY_LIMITS,
  fetchTraits,

  startWorker(receive: (message: unknown) => void, lost: (reason: string) => void): WorkerHandle {
    // The host's flags and variables, such as a loader or --input-type, are not meant for the worker.
    const worker = new Worker(BOOT, { eval: true, workerData: workerSource, execArgv: [], env: {} });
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

import bytecode from 'hermitsh:bytecode';
import source from 'hermitsh:worker';
import { readFileSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { engineName } from './node-engine-name.ts';
import { inflate } from './node-thread.ts';

/** Only a script that `vm` compiles can be given bytecode. */
const BOOT = `const script = new (require('node:vm').Script)(...require('node:worker_threads').workerData);
script.runInThisContext()(require);`;

/** What the build had V8 compile. Without it, V8 parses the source, and compiles each function at its first call. */
function readBytecode(): Uint8Array | undefined {
  // V8 checks its own version, but not the processor, and can crash on what was compiled for another.
  if (bytecode.engine !== engineName) return undefined;
  try {
    return inflate(readFileSync(bytecode.locate()));
  } catch {
    // A bundler has left the file behind.
    return undefined;
  }
}

export function newWorker(): Worker {
  const workerData = [source, { filename: 'hermitsh-worker.js', cachedData: readBytecode() }];
  // The host's flags and variables, such as a loader or --input-type, are not meant for the worker.
  return new Worker(BOOT, { eval: true, workerData, execArgv: [], env: {} });
}

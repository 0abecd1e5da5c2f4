import { performance } from 'node:perf_hooks';
import { clearTimeout, setImmediate, setTimeout } from 'node:timers';
import { type MessagePort, parentPort } from 'node:worker_threads';
import type { Inflate } from '../abi/ported/packed-data.ts';
import type { CreateHash } from '../kernel/files/digest.ts';
import { connectLingering } from './node-lingering.ts';
import type { EventLoop, Listen } from './types.ts';

const { timeOrigin } = performance;

export const loop: EventLoop = {
  soon(callback: () => void, keepAlive: boolean): void {
    // An unreferenced immediate does not wake the event loop, but a timer does.
    if (keepAlive) setImmediate(callback);
    else setTimeout(callback, 0).unref();
  },

  after(milliseconds: number, callback: () => void, keepAlive: boolean): () => void {
    const timer = setTimeout(callback, milliseconds);
    if (!keepAlive) timer.unref();
    return () => clearTimeout(timer);
  },

  preciseNow: (): number => timeOrigin + performance.now(),
};

export const createHash: CreateHash = (algorithm) => {
  try {
    // Importing it would slow every start.
    return process.getBuiltinModule('node:crypto').createHash(algorithm);
  } catch {
    return undefined;
  }
};

export const inflate: Inflate = (packed) =>
  process.getBuiltinModule('node:zlib').inflateRawSync(packed, { chunkSize: 4 * packed.length + 64 });

export const listen: Listen = (receive) => connectLingering(parentPort as MessagePort, receive);

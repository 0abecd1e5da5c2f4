import importable from 'hermitsh:catalogue';
import packages from 'hermitsh:programs';
import { fetchBytes } from './fetch-bytes.ts';
import { type EventLoop, type FetchTraits, MIB, type Platform } from './types.ts';
import { loop as webLoop } from './web-thread.ts';

declare const scheduler: { wait(milliseconds: number): Promise<void> };

declare const FixedLengthStream: new (length: number) => TransformStream<Uint8Array, Uint8Array>;

const fetchTraits: FetchTraits = {
  streamsUploads: true,
  async send(url: string, init: RequestInit): Promise<Response> {
    const response = await fetch(url, { ...init, encodeResponseBody: 'manual' } as RequestInit);
    // One that a mock has made has no URL.
    return response.url ? Object.defineProperty(response, 'sent', { value: [...response.headers] }) : response;
  },
  withLength: (body, length) => body.pipeThrough(new FixedLengthStream(length)),
};

const loop: EventLoop = {
  /** In production only waiting moves the clock. A wait for time that has really passed is over at once. */
  soon(callback: () => void, _keepAlive: boolean, unseenMs = 0): void {
    void scheduler.wait(unseenMs).then(callback);
  },
  after: webLoop.after,
  preciseNow: (): number => Date.now(),
};

/** An isolate has 128 MB for all its requests, their JavaScript and their wasm memories. */
export const platform: Platform = {
  loop,
  cores: 1,
  packages,
  importable,
  fetchTraits,
  defaultLimits: {
    memoryBytes: 32 * MIB,
    fsBytes: 16 * MIB,
    files: 20_000,
    processes: 64,
    outputBytes: 8 * MIB,
    fuel: Infinity,
  },
  runtimeMemoryBytes: 96 * MIB,
  poolBudget: () => ({ instances: 8, retainedBytes: 8 * MIB }),
  read: fetchBytes,
};

import packages from 'hermitsh:programs';
import workerSource from 'hermitsh:worker';
import { fetchBytes } from './fetch-bytes.ts';
import { type Platform, RETAINED_BYTES, ROOMY_LIMITS, type WorkerHandle } from './types.ts';
import { loop } from './web-thread.ts';

/** Chromium allows 125 wasm memories across a page and its workers, and counts those not yet collected. */
const MEMORIES_PER_PAGE = 80;
const MAX_DEFAULT_SLOTS = 8;
const POLICY_ADVICE = 'if a Content-Security-Policy forbids that, give the Runtime a workerUrl that it allows';

let blobUrl: string | undefined;

function inlinedScript(): string {
  blobUrl ??= URL.createObjectURL(new Blob([workerSource], { type: 'text/javascript' }));
  return blobUrl;
}

function startWorker(receive: (message: unknown) => void, lost: (reason: string) => void, script?: URL): WorkerHandle {
  const worker = new Worker(script ?? inlinedScript(), { name: 'hermitsh' });
  worker.onmessage = ({ data }: MessageEvent): void => receive(data);
  worker.onerror = (event: ErrorEvent): void => {
    event.preventDefault();
    worker.terminate();
    lost(event.message || `it could not start from ${script ?? 'a blob: URL'}; ${POLICY_ADVICE}`);
  };
  return {
    post: (message, transfer) => worker.postMessage(message, { transfer }),
    keepAlive: () => {},
    terminate: () => worker.terminate(),
  };
}

/** A service worker can neither start a worker nor import the kernel late, so the worker's script runs on its own thread. */
function startOnThisThread(receive: (message: unknown) => void, lost: (reason: string) => void): WorkerHandle {
  const line = new EventTarget();
  const answer = (message: unknown): void => queueMicrotask(() => receive(message));
  try {
    new Function('addEventListener', 'postMessage', workerSource)(line.addEventListener.bind(line), answer);
  } catch {
    lost("its Content-Security-Policy forbids eval; bundle the service worker into one file, or allow 'unsafe-eval'");
  }
  return {
    post: (data) => queueMicrotask(() => line.dispatchEvent(new MessageEvent('message', { data }))),
    keepAlive: () => {},
    terminate: () => {},
  };
}

const isServiceWorker = 'ServiceWorkerGlobalScope' in globalThis;

export const platform: Platform = {
  loop,
  cores: Math.min(navigator.hardwareConcurrency, MAX_DEFAULT_SLOTS),
  packages,
  defaultLimits: ROOMY_LIMITS,
  fetchTraits: {
    // Only Chromium can, and only over HTTP/2.
    streamsUploads: false,
    send: (url, init) => fetch(url, init),
    negotiates: true,
    revalidation: 'no-cache',
    forbiddenHeaders: ['cookie', 'date', 'origin', 'referer'],
    // These would make every request need a CORS preflight.
    ownHeaders: ['user-agent', 'pragma'],
    init: { cache: 'no-store', referrerPolicy: 'no-referrer' },
  },

  startWorker: isServiceWorker ? startOnThisThread : 'Worker' in globalThis ? startWorker : undefined,
  feignsWorkers: isServiceWorker,

  poolBudget: (threads: number) => ({
    instances: Math.max(2, Math.floor(MEMORIES_PER_PAGE / threads)),
    retainedBytes: RETAINED_BYTES,
  }),

  read: fetchBytes,
};

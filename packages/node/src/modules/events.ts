import { abortError } from '../core/errors.ts';

const EventEmitter: Loose = require('events/events.js');

/** Listens to an emitter or an EventTarget. Returns the function that stops. */
function listen(source: Loose, name: string, listener: Callback): () => void {
  const isEmitter = typeof source?.on === 'function';
  source?.[isEmitter ? 'on' : 'addEventListener'](name, listener);
  return (): void => source?.[isEmitter ? 'removeListener' : 'removeEventListener'](name, listener);
}

function on(
  source: Loose,
  name: string,
  { signal, close = [] }: { signal?: AbortSignal; close?: string[] } = {},
): AsyncGenerator<unknown[]> {
  if (signal?.aborted) throw abortError(signal);
  const queue: unknown[][] = [];
  let ending: { error?: unknown } | undefined;
  let wake: Callback | undefined;
  const end = (how: { error?: unknown }): void => {
    ending ??= how;
    for (const stop of stops) stop();
    wake?.();
  };
  const stops = [
    listen(source, name, (...args: unknown[]): unknown => queue.push(args) && wake?.()),
    listen(name === 'error' ? undefined : source, 'error', (error: unknown): void => end({ error })),
    listen(signal, 'abort', (): void => end({ error: abortError(signal) })),
    ...close.map((last: string): (() => void) => listen(source, last, (): void => end({}))),
  ];
  return (async function* events(): AsyncGenerator<unknown[]> {
    try {
      while (queue.length > 0 || !ending) {
        if (queue.length > 0) yield* queue.splice(0);
        else await new Promise((resolve: Callback): unknown => (wake = resolve));
      }
      if ('error' in ending) throw ending.error;
    } finally {
      end({});
    }
  })();
}

const onceWithoutSignal = EventEmitter.once;

function once(source: Loose, name: string, { signal }: { signal?: AbortSignal } = {}): Promise<unknown[]> {
  return new Promise((resolve: Callback, reject: Callback): void => {
    if (signal?.aborted) throw abortError(signal);
    const stop = listen(signal, 'abort', (): unknown => reject(abortError(signal)));
    onceWithoutSignal(source, name).then(resolve, reject).finally(stop);
  });
}

export default Object.assign(EventEmitter, {
  on,
  once,
  getEventListeners: (source: Loose, name: string): unknown[] => source.listeners?.(name) ?? [],
  getMaxListeners: (source: Loose): number => source.getMaxListeners?.() ?? EventEmitter.defaultMaxListeners,
  setMaxListeners(count: number, ...sources: Loose[]): void {
    if (sources.length === 0) EventEmitter.defaultMaxListeners = count;
    for (const source of sources) source.setMaxListeners?.(count);
  },
  addAbortListener(signal: AbortSignal, listener: Callback): Disposable {
    if (signal.aborted) queueMicrotask(listener);
    return { [Symbol.dispose]: listen(signal, 'abort', listener) };
  },
});

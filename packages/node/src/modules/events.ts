import { abortError } from '../core/errors.ts';

const library: Loose = require('events/events.js');

/** The library's own constructor drops its options. */
const EventEmitter: Loose = function EventEmitter(this: Loose, options?: { captureRejections?: boolean }): void {
  library.init.call(this);
  if (options?.captureRejections || (EventEmitter as Loose).captureRejections) this[CAPTURES] = true;
};
EventEmitter.prototype = Object.defineProperty(library.prototype, 'constructor', { value: EventEmitter });
for (const name of Object.keys(library))
  Object.defineProperty(EventEmitter, name, Object.getOwnPropertyDescriptor(library, name) as PropertyDescriptor);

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

const errorMonitor = Symbol('events.errorMonitor');
const captureRejectionSymbol = Symbol.for('nodejs.rejection');
const CAPTURES = Symbol('captures');
const { prototype } = EventEmitter;
const plainEmit = prototype.emit;

function emitRejection(emitter: Loose, error: unknown, name: unknown, args: unknown[]): unknown {
  if (typeof emitter[captureRejectionSymbol] === 'function')
    return emitter[captureRejectionSymbol](error, name, ...args);
  // A listener for errors that rejects must not be called for ever.
  emitter[CAPTURES] = false;
  try {
    return emitter.emit('error', error);
  } finally {
    emitter[CAPTURES] = true;
  }
}

prototype.emit = function emit(this: Loose, name: unknown, ...args: unknown[]): boolean {
  if (name === 'error' && this._events?.[errorMonitor]) this.emit(errorMonitor, ...args);
  if (!this[CAPTURES] || !this._events?.[name as string]) return plainEmit.call(this, name, ...args);
  for (const listener of this.rawListeners(name))
    listener
      .apply(this, args)
      ?.then?.(undefined, (error: unknown): void => process.nextTick(emitRejection, this, error, name, args));
  return true;
};

export default Object.assign(EventEmitter, {
  EventEmitter,
  errorMonitor,
  captureRejectionSymbol,
  captureRejections: false,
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

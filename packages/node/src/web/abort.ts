import { uncaught } from '../core/tasks.ts';

const library: Loose = require('event-target-shim');
library.setErrorHandler((error: Error): void => process.nextTick(uncaught, error));

export const { Event, EventTarget } = library;

const LEGACY_CODES: Readonly<Record<string, number>> = {
  InvalidCharacterError: 5,
  NotFoundError: 8,
  NotSupportedError: 9,
  InvalidStateError: 11,
  AbortError: 20,
  TimeoutError: 23,
  DataCloneError: 25,
};

export class DOMException extends Error {
  constructor(message: string = '', name: string = 'Error') {
    super(message);
    Object.defineProperty(this, 'name', { value: name, writable: true, configurable: true });
    Error.captureStackTrace(this, DOMException);
  }

  get code(): number {
    return LEGACY_CODES[this.name] ?? 0;
  }
}

export class CustomEvent extends Event {
  readonly detail: unknown;

  constructor(type: string, options?: CustomEventInit) {
    super(type, options);
    this.detail = options?.detail ?? null;
  }
}

const reasons = new WeakMap<AbortSignal, unknown>();

function abort(
  signal: AbortSignal,
  reason: unknown = new DOMException('This operation was aborted', 'AbortError'),
): AbortSignal {
  if (signal.aborted) return signal;
  reasons.set(signal, reason);
  signal.dispatchEvent(new Event('abort'));
  return signal;
}

export class AbortSignal extends EventTarget {
  static abort(reason?: unknown): AbortSignal {
    return abort(new AbortSignal(), reason);
  }

  static timeout(delay: number): AbortSignal {
    const signal = new AbortSignal();
    setTimeout(
      (): unknown => abort(signal, new DOMException('The operation was aborted due to timeout', 'TimeoutError')),
      delay,
    ).unref();
    return signal;
  }

  static any(sources: AbortSignal[]): AbortSignal {
    const signal = new AbortSignal();
    for (const source of sources) {
      if (source.aborted) return abort(signal, source.reason);
      source.addEventListener('abort', (): unknown => abort(signal, source.reason));
    }
    return signal;
  }

  get aborted(): boolean {
    return reasons.has(this);
  }

  get reason(): unknown {
    return reasons.get(this);
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }
}

library.defineEventAttribute(AbortSignal.prototype, 'abort');

export class AbortController {
  readonly signal = new AbortSignal();

  abort(reason?: unknown): void {
    abort(this.signal, reason);
  }
}

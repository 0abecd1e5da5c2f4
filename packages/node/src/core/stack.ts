// V8's `error.stack`, with `captureStackTrace`, `prepareStackTrace` and `stackTraceLimit`.

import type { Frames } from './native.ts';

const FRAME_ENTRIES = 5;

class CallSite {
  readonly #name: string;
  readonly #file: string | null;
  readonly #line: number;
  readonly #column: number;

  constructor(frames: Frames, at: number) {
    this.#name = frames[at + 1] === '<eval>' ? '' : frames[at + 1];
    this.#file = frames[at + 2];
    this.#line = frames[at + 3];
    this.#column = frames[at + 4];
  }

  getFunctionName(): string | null {
    return this.#name || null;
  }

  getFileName(): string | null {
    return this.#file;
  }

  getScriptNameOrSourceURL(): string | null {
    return this.#file;
  }

  getLineNumber(): number | null {
    return this.#line || null;
  }

  getColumnNumber(): number | null {
    return this.#column || null;
  }

  isNative(): boolean {
    return this.#file === null;
  }

  toString(): string {
    const place = this.#file === null ? '<anonymous>' : `${this.#file}:${this.#line}:${this.#column}`;
    return this.#name ? `${this.#name} (${place})` : place;
  }
}

/** QuickJS's frames do not record these. */
const UNRECORDED = {
  getThis: undefined,
  getFunction: undefined,
  getEvalOrigin: undefined,
  getTypeName: null,
  getMethodName: null,
  getPromiseIndex: null,
  isToplevel: true,
  isEval: false,
  isConstructor: false,
  isAsync: false,
  isPromiseAll: false,
};
for (const [name, answer] of Object.entries(UNRECORDED)) (CallSite.prototype as Loose)[name] = (): unknown => answer;

let preparing = false;

function setStack(error: object, frames: Frames, first: number): void {
  const end = Math.min(frames.length, first + FRAME_ENTRIES * Error.stackTraceLimit);
  const sites: CallSite[] = [];
  for (let at = first; at < end; at += FRAME_ENTRIES) sites.push(new CallSite(frames, at));
  let value: unknown;
  if (typeof Error.prepareStackTrace === 'function' && !preparing) {
    preparing = true;
    try {
      value = Error.prepareStackTrace(error as Error, sites as Loose);
    } finally {
      preparing = false;
    }
  } else value = [Error.prototype.toString.call(error), ...sites].join('\n    at ');
  Reflect.defineProperty(error, 'stack', { value, writable: true, configurable: true });
}

Error.stackTraceLimit = 10;

Error.captureStackTrace = function captureStackTrace(error: object, above: unknown = captureStackTrace): void {
  const frames = native.captureFrames();
  const found = frames.indexOf(typeof above === 'function' ? above : captureStackTrace);
  setStack(error, frames, found < 0 ? frames.length : found + FRAME_ENTRIES);
};

native.setStackHook((error: Error, frames: Frames): void => {
  // The constructors of the error's own class are no part of its story.
  let first = 0;
  while (frames[first]?.prototype && Object.prototype.isPrototypeOf.call(frames[first].prototype, error))
    first += FRAME_ENTRIES;
  setStack(error, frames, first);
});

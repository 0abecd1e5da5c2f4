import process from 'node:process';
import { defineLazy } from './lazy.ts';
import { keptAlive, queueMicrotask } from './tasks.ts';
import { timerFunctions } from './timers.ts';

/** Each unit with the globals that it holds. It is loaded when one of them is first read. */
const LAZY_GLOBALS: Readonly<Record<string, string>> = {
  'node:buffer': 'Buffer atob btoa',
  'node:perf_hooks': 'performance',
  'node:stream/web': `ReadableStream ReadableStreamDefaultReader ReadableStreamBYOBReader ReadableStreamDefaultController
    WritableStream WritableStreamDefaultWriter TransformStream ByteLengthQueuingStrategy CountQueuingStrategy
    TextEncoderStream TextDecoderStream`,
  'web/abort': 'AbortController AbortSignal Event EventTarget CustomEvent DOMException',
  'web/blob': 'Blob File',
  'web/clone': 'structuredClone',
  'web/encoding': 'TextEncoder TextDecoder',
  'web/fetch': 'fetch Headers Request Response FormData',
  'web/messages': 'MessageChannel MessagePort',
  'web/url': 'URL URLSearchParams',
};

Object.assign(globalThis, timerFunctions, { global: globalThis, queueMicrotask });
Object.defineProperty(globalThis, 'process', { value: process, writable: true, configurable: true });
Object.defineProperty(globalThis, Symbol.toStringTag, { value: 'global', configurable: true });
for (const name of ['dispose', 'asyncDispose'])
  Object.defineProperty(Symbol, name, { value: Symbol.for(`nodejs.${name}`) });

for (const [unit, names] of Object.entries(LAZY_GLOBALS)) {
  for (const name of names.split(' ')) {
    if (name) defineLazy(globalThis, name.trim(), (): unknown => native.require(unit)[name.trim()], false);
  }
}
defineLazy(globalThis, 'console', (): unknown => require('node:console'), false);
defineLazy(globalThis, 'crypto', (): unknown => require('node:crypto').webcrypto, false);

// QuickJS frees an object with its last strong reference, which is sooner than the standard allows.
// biome-ignore lint/suspicious/noShadowRestrictedNames: it replaces the global
globalThis.WeakRef = class WeakRef<Target extends WeakKey> extends globalThis.WeakRef<Target> {
  constructor(target: Target) {
    super(target);
    keptAlive.add(target);
  }

  override deref(): Target | undefined {
    keptAlive.add(super.deref());
    return super.deref();
  }
};

/** Without `Intl`, QuickJS would print no separators and sort capitals first. These follow en-US for plain cases. */
for (const [owner, name, ours] of [
  [Number.prototype, 'toLocaleString', 'formatNumber'],
  [String.prototype, 'localeCompare', 'localeCompare'],
] as const) {
  Object.defineProperty(owner, name, {
    value(this: unknown, ...args: unknown[]): unknown {
      return require('./locale.ts')[ours](this, ...args);
    },
  });
}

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

/** Without `Intl`, QuickJS ignores locales and options. These follow en-US for plain cases, and refuse the rest. */
for (const [owner, name, ours] of [
  [Number.prototype, 'toLocaleString', 'formatNumber'],
  [BigInt.prototype, 'toLocaleString', 'formatNumber'],
  [Array.prototype, 'toLocaleString', 'formatList'],
  [Object.getPrototypeOf(Uint8Array.prototype), 'toLocaleString', 'formatList'],
  [Date.prototype, 'toLocaleString', 'formatDateTime'],
  [Date.prototype, 'toLocaleDateString', 'formatDate'],
  [Date.prototype, 'toLocaleTimeString', 'formatTime'],
  [String.prototype, 'localeCompare', 'localeCompare'],
  [String.prototype, 'toLocaleLowerCase', 'lowerCase'],
  [String.prototype, 'toLocaleUpperCase', 'upperCase'],
] as const) {
  Object.defineProperty(owner, name, {
    writable: true,
    configurable: true,
    value(this: unknown, ...args: unknown[]): unknown {
      return require('./locale.ts')[ours](this, ...args);
    },
  });
}

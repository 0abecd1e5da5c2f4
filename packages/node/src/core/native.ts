type Argument = number | string | ArrayBufferView | null;

/** Listed in wasm/ports/node/system-calls.c. Each gives the libc's result, or a negated errno. */
export type SystemCalls = Readonly<Record<string, (...args: Argument[]) => number>>;

/** Five entries for each frame: function, name, file, line and column. */
export type Frames = Loose[];

/** What wasm/ports/node/main.c provides, and the hooks that it calls. */
export interface Native {
  readonly sys: SystemCalls;
  readonly argv: string[];
  readonly environ: string[];
  /** QuickJS's. */
  readonly version: string;
  loadUnit(name: string): Callback;
  runScript(source: string, name: string, flags: number): Loose;
  /** Loads, links and starts an ES module. Gives nothing if it is being run already. */
  evaluateModule(url: string): [finished: Promise<void>, namespace: Loose] | undefined;
  runJobs(): void;
  enqueueJob(job: () => void): void;
  setStackHook(hook: (error: Error, frames: Frames) => void): void;
  captureFrames(): Frames;
  /** 0 is pending, 1 fulfilled and 2 rejected. */
  promiseState(promise: unknown): number;
  promiseResult(promise: unknown): unknown;
  /** The engine's own name for the kind of an object, which no script can change. */
  classOf(value: unknown): string | undefined;
  proxyDetails(value: unknown): [target: object, handler: object] | undefined;
  /** A second iterator at the same place in a map or set, and whether it gives pairs. */
  copyIterator(iterator: unknown): [copy: Iterable<unknown>, pairs: boolean] | undefined;
  decodeUtf8(bytes: ArrayBufferView): string;
  decodeLatin1(bytes: ArrayBufferView): string;
  encodeText(text: string, latin1: boolean): ArrayBuffer;
  heapSize(): number;
  /** Sets or removes TZ for the engine's dates. */
  setZone(zone: string | undefined): void;

  require(unit: string): Loose;
  onResolve(specifier: string, parent: string): string;
  onLoad(url: string): string;
  onMeta(meta: object, url: string): void;
  onRejection(promise: Promise<unknown>, reason: unknown, handled: boolean): void;
}

export const EVAL = { module: 1, compileOnly: 1 << 5, async: 1 << 7 } as const;

export function promiseDetails(promise: Promise<unknown>): [state: number, result: unknown] {
  return [native.promiseState(promise), native.promiseResult(promise)];
}

/** What an iterator has yet to give, in the form that `inspect` takes. */
export function previewEntries(iterator: unknown, withKind?: boolean): unknown[] {
  const [copy, pairs] = native.copyIterator(iterator) ?? [[], false];
  const entries = pairs ? [...copy].flat() : [...copy];
  return withKind ? [entries, pairs] : entries;
}

import { signals } from 'unenv/node/internal/os/constants';
import { callError, check, nodeError } from './errors.ts';
import { O_CLOEXEC, O_NONBLOCK, POLLIN } from './io.ts';
import { Watcher } from './loop.ts';

const { sys } = native;

export const DEFAULT_ACTION = -1;
export const IGNORE = -2;
export const SIGNALS: Readonly<Record<string, number>> = signals;

const handlers = new Map<number, Set<() => void>>();
let pipe: { readonly watcher: Watcher; readonly writeEnd: number } | undefined;

export function signalNumber(signal: string | number): number {
  const number = typeof signal === 'number' ? signal : SIGNALS[signal];
  if (number === undefined) throw nodeError('ERR_UNKNOWN_SIGNAL', `Unknown signal: ${signal}`, TypeError);
  return number;
}

export function signalName(number: number): string {
  return Object.keys(SIGNALS).find((name: string): boolean => SIGNALS[name] === number) ?? `SIG${number}`;
}

/** Each signal arrives as a byte, so that none is missed just before the loop sleeps. */
function signalPipe(): NonNullable<typeof pipe> {
  if (pipe) return pipe;
  const ends = new Int32Array(2);
  check(sys.pipe2(ends, O_CLOEXEC | O_NONBLOCK), 'pipe');
  const watcher = new Watcher(ends[0], POLLIN, (): void => {
    const number = new Uint8Array(1);
    if (sys.read(ends[0], number, 1) === 1) for (const handler of [...(handlers.get(number[0]) ?? [])]) handler();
  });
  watcher.referenced = false;
  pipe = { watcher: watcher.start(), writeEnd: ends[1] };
  return pipe;
}

/** Whether waiting for a signal keeps the process alive. */
export function holdForSignals(hold: boolean): void {
  signalPipe().watcher.referenced = hold;
}

/** Returns the function that stops it. */
export function onSignal(name: string, handler: () => void): () => void {
  const number = SIGNALS[name];
  const result = sys.onsignal(number, signalPipe().writeEnd);
  if (result < 0) throw callError(result, 'uv_signal_start');
  const set = handlers.get(number) ?? new Set();
  handlers.set(number, set.add(handler));
  return (): void => {
    set.delete(handler);
    if (set.size === 0) sys.onsignal(number, name === 'SIGPIPE' ? IGNORE : DEFAULT_ACTION);
  };
}

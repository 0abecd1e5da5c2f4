import { abortError } from '../../core/errors.ts';
import { timerFunctions } from '../../core/timers.ts';

interface Options {
  readonly signal?: AbortSignal;
  readonly ref?: boolean;
}

function wait(start: (done: () => void) => Loose, value: unknown, { signal, ref }: Options = {}): Promise<unknown> {
  return new Promise((resolve: Callback, reject: Callback): void => {
    if (signal?.aborted) throw abortError(signal);
    const abort = (): void => {
      timer.close();
      reject(abortError(signal));
    };
    const timer = start((): void => {
      signal?.removeEventListener('abort', abort);
      resolve(value);
    });
    if (ref === false) timer.unref();
    signal?.addEventListener('abort', abort, { once: true });
  });
}

function setTimeout(delay?: number, value?: unknown, options?: Options): Promise<unknown> {
  return wait((done: Callback): unknown => timerFunctions.setTimeout(done, delay), value, options);
}

function setImmediate(value?: unknown, options?: Options): Promise<unknown> {
  return wait(timerFunctions.setImmediate, value, options);
}

async function* setInterval(delay?: number, value?: unknown, options?: Options): AsyncGenerator<unknown> {
  for (;;) yield await setTimeout(delay, value, options);
}

const scheduler = {
  wait: (delay: number, options?: Options): Promise<unknown> => setTimeout(delay, undefined, options),
  yield: (): Promise<unknown> => setImmediate(),
};

export default { setTimeout, setImmediate, setInterval, scheduler };

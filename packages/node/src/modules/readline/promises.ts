import { abortError } from '../../core/errors.ts';
import { Interface as WithCallbacks } from '../../readline/interface.ts';

class Interface extends WithCallbacks {
  override question(query: string, options?: { signal?: AbortSignal }): Promise<string> {
    return new Promise((resolve: Callback, reject: Callback): void => {
      options?.signal?.addEventListener('abort', (): unknown => reject(abortError(options.signal)));
      super.question(query, resolve);
    });
  }
}

export default { Interface, createInterface: (...args: [unknown]): Interface => new Interface(...args) };

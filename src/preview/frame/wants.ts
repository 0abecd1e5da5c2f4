/** Notices when a page wants what only a real address can give. */
import { lacks } from '../page/notices.ts';
import { replace } from '../page/supply.ts';

const DIALOGS = { alert: undefined, confirm: false, prompt: null };

/** `location` cannot be watched or replaced, so the scripts' text is the only sign. */
export function noteUseOfLocation(source: string): void {
  const use = /\blocation\.(pathname|search)\b/.exec(source)?.[0];
  if (use) lacks(`a real address, for ${use}`);
}

function noteCalls<Owner>(owner: Owner, name: keyof Owner & string, note: (...args: unknown[]) => void): void {
  const original = owner[name] as (...args: unknown[]) => unknown;
  replace(owner as object, name, function (this: unknown, ...args: unknown[]): unknown {
    note(...args);
    return original.apply(this, args);
  });
}

export function noteWants(): void {
  for (const [name, answer] of Object.entries(DIALOGS))
    replace(window, name, (text: unknown = ''): unknown => {
      lacks(`a dialog, for ${name}(${JSON.stringify(String(text).slice(0, 200))})`);
      return answer;
    });
  for (const name of ['pushState', 'replaceState'] as const)
    noteCalls(history, name, (_state, _title, url) => url && lacks(`a real address, for history.${name}`));
  noteCalls(IDBFactory.prototype, 'open', () => lacks('IndexedDB'));
  Object.defineProperty(window, 'caches', { configurable: true, get: (): void => lacks('the Cache API') });
  window.Worker = new Proxy(Worker, {
    construct(target, args, subclass): object {
      if (!/^(blob|data):/.test(args[0])) lacks(`a worker from ${args[0]}`);
      return Reflect.construct(target, args, subclass);
    },
  });
}

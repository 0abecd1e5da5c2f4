// The library takes these getters as it loads. No buffer can change its size in this engine.
Object.defineProperty(ArrayBuffer.prototype, 'resizable', { get: (): boolean => false, configurable: true });
Object.defineProperty(SharedArrayBuffer.prototype, 'growable', { get: (): boolean => false, configurable: true });

const library: Loose = require('whatwg-url');

const INSPECT = Symbol.for('nodejs.util.inspect.custom');
const PARTS = 'href origin protocol username password host hostname port pathname search searchParams hash'.split(' ');

export const { URLSearchParams } = library;

export const URL: Loose = new Proxy(library.URL, {
  construct(target: Loose, args: unknown[], newTarget: Loose): object {
    try {
      return Reflect.construct(target, args, newTarget);
    } catch {
      throw Object.assign(new TypeError('Invalid URL'), { code: 'ERR_INVALID_URL', input: `${args[0]}` });
    }
  },
});

Object.defineProperties(URL.prototype, {
  constructor: { value: URL },
  [INSPECT]: {
    value(this: Loose, _: number, options: object, inspect: Callback): string {
      return `URL ${inspect(Object.fromEntries(PARTS.map((part: string): unknown[] => [part, this[part]])), options)}`;
    },
  },
});

Object.defineProperty(URLSearchParams.prototype, INSPECT, {
  value(this: Iterable<string[]>, _: number, options: object, inspect: Callback): string {
    const pairs = [...this].map((pair: string[]): string =>
      pair.map((text: string): unknown => inspect(text, options)).join(' => '),
    );
    return pairs.length > 0 ? `URLSearchParams { ${pairs.join(', ')} }` : 'URLSearchParams {}';
  },
});

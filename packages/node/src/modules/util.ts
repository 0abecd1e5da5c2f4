import { errnoName, invalidType, nodeError, requireFunction } from '../core/errors.ts';
import { formatWithOptions, inspector } from '../core/format.ts';
import { defineLazy } from '../core/lazy.ts';

const CUSTOM = Symbol.for('nodejs.util.promisify.custom');

function promisify(original: Loose): Callback {
  requireFunction(original, 'original');
  if (original[CUSTOM]) return original[CUSTOM];
  function promised(this: unknown, ...args: unknown[]): Promise<unknown> {
    return new Promise((resolve: Callback, reject: Callback): void => {
      original.call(this, ...args, (error: unknown, value: unknown): unknown =>
        error ? reject(error) : resolve(value),
      );
    });
  }
  return Object.defineProperties(promised, { name: { value: original.name }, [CUSTOM]: { value: promised } });
}

promisify.custom = CUSTOM;

function callbackify(original: (...args: unknown[]) => Promise<unknown>): Callback {
  requireFunction(original, 'original');
  return function calling(this: unknown, ...args: unknown[]): void {
    const callback = requireFunction(args.pop(), 'last argument');
    const falsy = (reason: unknown): Error =>
      Object.assign(nodeError('ERR_FALSY_VALUE_REJECTION', 'Promise was rejected with falsy value'), { reason });
    original.apply(this, args).then(
      (value: unknown): void => process.nextTick(callback, null, value),
      (reason: unknown): void => process.nextTick(callback, reason || falsy(reason)),
    );
  };
}

function inherits(child: Loose, parent: Loose): void {
  if (parent?.prototype === undefined) throw invalidType('superCtor.prototype', 'of type object', parent?.prototype);
  Object.defineProperty(child, 'super_', { value: parent, writable: true, configurable: true });
  Object.setPrototypeOf(child.prototype, parent.prototype);
}

function deprecate(original: Callback, message: string, code?: string): Callback {
  let warned = false;
  function deprecated(this: unknown, ...args: unknown[]): unknown {
    if (!warned) process.emitWarning(message, 'DeprecationWarning', code);
    warned = true;
    return new.target ? Reflect.construct(original, args, new.target) : original.apply(this, args);
  }
  return Object.assign(deprecated, { prototype: original.prototype });
}

function debuglog(section: string): Callback {
  const enabled = (process.env.NODE_DEBUG ?? '').toUpperCase().split(',').includes(section.toUpperCase());
  const log = (...args: unknown[]): unknown =>
    enabled && console.error(`${section.toUpperCase()} ${process.pid}: ${formatWithOptions({}, ...args)}`);
  return Object.assign(log, { enabled });
}

function styleText(styles: string | string[], text: string): string {
  return [styles].flat().reduceRight((inner: string, style: string): string => {
    const codes = inspector().inspect.colors[style];
    if (!codes)
      throw nodeError('ERR_INVALID_ARG_VALUE', `The argument 'format' is not a style. Received '${style}'`, TypeError);
    return `\x1b[${codes[0]}m${inner}\x1b[${codes[1]}m`;
  }, text);
}

function parseEnv(text: string): Record<string, string> {
  const entries = text.matchAll(
    /^[ \t]*(?:export )?([\w.-]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|([^#\n]*))/gm,
  );
  return Object.fromEntries(
    [...entries].map(([, name, double, single, back, bare]: string[]): string[] => [
      name,
      double?.replaceAll('\\n', '\n') ?? single ?? back ?? bare.trim(),
    ]),
  );
}

/** Most packages take `inspect` as they load and never call it, so the library waits for the first call. */
function inspect(...args: unknown[]): string {
  return inspector().inspect(...args);
}

inspect.custom = Symbol.for('nodejs.util.inspect.custom');
for (const name of ['colors', 'styles', 'defaultOptions']) {
  Object.defineProperty(inspect, name, {
    get: (): unknown => inspector().inspect[name],
    set: (value: unknown): unknown => Reflect.set(inspector().inspect, name, value),
  });
}

const types: Loose = require('node:util/types');
const util: Loose = {
  inspect,
  promisify,
  callbackify,
  inherits,
  deprecate,
  debuglog,
  debug: debuglog,
  styleText,
  parseEnv,
  types,
  formatWithOptions,
  format: (...args: unknown[]): string => formatWithOptions({}, ...args),
  stripVTControlCharacters: (text: string): string => inspector().stripVTControlCharacters(text),
  isDeepStrictEqual: (left: unknown, right: unknown): boolean =>
    require('../core/compare.ts').isDeepStrictEqual(left, right),
  parseArgs: (config?: object): unknown => require('../core/parse-args.ts').parseArgs(config),
  getSystemErrorName: errnoName,
  toUSVString: (text: unknown): string => (`${text}` as Loose).toWellFormed(),
  _extend: Object.assign,
  isArray: Array.isArray,
  isBuffer: (value: unknown): boolean => Buffer.isBuffer(value),
  isDate: types.isDate,
  isRegExp: types.isRegExp,
  isError: (value: unknown): boolean => types.isNativeError(value) || value instanceof Error,
  isNull: (value: unknown): boolean => value === null,
  isNullOrUndefined: (value: unknown): boolean => value == null,
  isObject: (value: unknown): boolean => value !== null && typeof value === 'object',
  isPrimitive: (value: unknown): boolean => Object(value) !== value,
};
for (const name of ['Boolean', 'Function', 'Number', 'String', 'Symbol', 'Undefined']) {
  util[`is${name}`] = (value: unknown): boolean => (typeof value as string) === name.toLowerCase();
}
for (const name of ['TextEncoder', 'TextDecoder'])
  defineLazy(util, name, (): unknown => require('../web/encoding.ts')[name]);

export default util;

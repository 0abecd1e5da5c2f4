import { invalid } from './errors.ts';

/** What a value must be, in words for the error, and the test of that. */
export type Rule = readonly [description: string, test: (value: unknown) => boolean];
export type Rules<Options> = { readonly [Name in keyof Options]-?: Rule };

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;
export const isBytes = (value: unknown): value is ArrayBufferView | ArrayBuffer =>
  ArrayBuffer.isView(value) || value instanceof ArrayBuffer;
const isCString = (value: unknown): value is string => typeof value === 'string' && !value.includes('\0');

export const text: Rule = ['a string with no NUL character', isCString];
export const name: Rule = [
  'a string that is not empty and has no NUL character',
  (value) => isCString(value) && value !== '',
];
export const texts: Rule = [
  'an array of strings with no NUL character',
  (value) => Array.isArray(value) && value.every(isCString),
];
export const flag: Rule = ['true or false', (value) => typeof value === 'boolean'];
export const callback: Rule = ['a function', (value) => typeof value === 'function'];
export const object: Rule = ['an object', (value) => isObject(value) && !Array.isArray(value)];
export const data: Rule = ['a string or bytes', (value) => typeof value === 'string' || isBytes(value)];
export const count: Rule = [
  'a whole number above zero',
  (value) => value === Infinity || (Number.isInteger(value) && (value as number) > 0),
];
export const duration: Rule = ['a number above zero', (value) => typeof value === 'number' && value > 0];
export const dimension: Rule = [
  'a whole number from 1 to 65535',
  (value) => count[1](value) && (value as number) < 65536,
];
export const having = (description: string, method: string): Rule => [
  description,
  (value) => isObject(value) && typeof value[method] === 'function',
];
export const abortSignal = having('an AbortSignal', 'addEventListener');
export const variables: Rule = [
  'an object of strings, with no NUL character and no = in a name',
  (value) =>
    object[1](value) &&
    Object.entries(value as object).every(
      ([key, entry]) => name[1](key) && !key.includes('=') && (entry === undefined || isCString(entry)),
    ),
];

export function check(what: string, value: unknown, [description, test]: Rule): void {
  if (!test(value)) throw invalid(`${what} must be ${description}`);
}

/** An option that is `undefined` counts as not given. One that is not known is refused, since it is usually a typo. */
export function checkOptions<Options>(call: string, options: Options, rules: Rules<Options>): void {
  check(`the options of ${call}`, options, object);
  for (const key in options) {
    if (options[key] === undefined) continue;
    if (!Object.hasOwn(rules, key))
      throw invalid(`${call} has no option ${key}; it has ${Object.keys(rules).join(', ')}`);
    check(`the option ${key} of ${call}`, options[key], rules[key]);
  }
}

// The adapters and the server use this file too, and get only SandboxError from here. See scripts/bundle.ts.
import { SandboxError } from './errors.ts';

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
/** A Map or a promise has no members of its own, and would pass for an empty object. */
export const object: Rule = [
  'an object',
  (value) => isObject(value) && !(Symbol.iterator in value) && !(value instanceof Promise),
];
export const data: Rule = ['a string or bytes', (value) => typeof value === 'string' || isBytes(value)];
export const count: Rule = [
  'a whole number above zero',
  (value) => value === Infinity || (Number.isInteger(value) && (value as number) > 0),
];
export const duration: Rule = ['a number above zero', (value) => typeof value === 'number' && value > 0];
export const milliseconds: Rule = ['a number of milliseconds', (value) => typeof value === 'number' && value >= 0];
export const dimension: Rule = [
  'a whole number from 1 to 65535',
  (value) => count[1](value) && (value as number) < 65536,
];
export const date: Rule = [
  'a Date, a date as text, or milliseconds since 1970',
  (value) => value !== null && new Date(value as number).getTime() >= 0,
];
export const user: Rule = ["'user' or 'root'", (value) => value === 'user' || value === 'root'];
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

export const commandResult = { stdout: data, stderr: data, exitCode: ['a whole number', Number.isInteger] as Rule };

/** For the properties of a JSON Schema. Each rule's description is the name of its type. */
export function rulesOfTypes(properties: Readonly<Record<string, { readonly type: string }>>): Record<string, Rule> {
  const typeOf = (value: unknown): string => (Array.isArray(value) ? 'array' : value === null ? 'null' : typeof value);
  return Object.fromEntries(
    Object.entries(properties).map(([key, { type }]) => [key, [type, (value: unknown) => typeOf(value) === type]]),
  );
}

export function refuse(message: string): never {
  throw new SandboxError('INVALID_ARGUMENT', message);
}

export function check(what: string, value: unknown, [description, test]: Rule): void {
  if (!test(value)) refuse(`${what} must be ${description}`);
}

/** The members that break their rule, or have none. One that is `undefined` counts as not given. */
export function faultsIn<Given>(given: Given, rules: Rules<Given>): [key: string, mustBe?: string][] {
  const faults: [string, string?][] = [];
  for (const key in given) {
    if (given[key] === undefined) continue;
    if (!Object.hasOwn(rules, key)) faults.push([key]);
    else if (!rules[key][1](given[key])) faults.push([key, rules[key][0]]);
  }
  return faults;
}

/** An option that is not known is refused, since it is usually a typo. */
export function checkOptions<Options>(call: string, options: Options, rules: Rules<Options>): void {
  check(`the options of ${call}`, options, object);
  for (const [key, mustBe] of faultsIn(options, rules)) {
    if (mustBe) refuse(`the option ${key} of ${call} must be ${mustBe}`);
    refuse(`${call} has no option ${key}; it has ${Object.keys(rules).join(', ') || 'none'}`);
  }
}

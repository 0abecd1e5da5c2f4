import { unsupported } from './errors.ts';

/** The order of ASCII's white space, punctuation and digits in Unicode's collation. Letters follow. */
const BEFORE_LETTERS = '\t\n\v\f\r _-,;:!?.\'"()[]{}@*/\\&#%`^+<=>|~$0123456789';
const MARKS = /[\u0300-\u036f]/g;
const ENGLISH = /^en(-US|-GB)?$/;

/** `others` are the options that are not followed here. */
function requirePlain(method: string, followed: RegExp, locales: unknown, others: object): void {
  const [given = 'default'] = [locales].flat();
  const { LC_ALL, LC_MESSAGES, LANG } = process.env;
  const own = (LC_ALL || LC_MESSAGES || LANG || 'C').replace(/\..*/, '').replace('_', '-');
  const locale = given === 'default' ? own.replace(/^(C|POSIX)$/, 'en') : given;
  if (!followed.test(`${locale}`) || Object.values(others).some((value: unknown): boolean => value !== undefined))
    throw unsupported(`Intl, which ${method} needs for this locale or these options,`);
}

function compare(left: string, right: string): number {
  return left < right ? -1 : Number(left > right);
}

function letters(text: string, numeric: boolean): string {
  const padded = numeric ? text.replace(/\d+/g, (digits: string): string => digits.padStart(24, '0')) : text;
  return padded
    .replace(MARKS, '')
    .toLowerCase()
    .replace(/[^a-z\u0080-\uffff]/g, (other: string): string => String.fromCharCode(BEFORE_LETTERS.indexOf(other) + 1));
}

/** By letters, then by accents, then with small letters before capitals. */
export function localeCompare(self: unknown, other: unknown, locale?: unknown, options?: Intl.CollatorOptions): number {
  const { numeric = false, sensitivity = 'variant', ...others } = options ?? {};
  requirePlain('localeCompare', ENGLISH, locale, others);
  const [left, right] = [`${self}`.normalize('NFD'), `${other}`.normalize('NFD')];
  const byLetters = compare(letters(left, numeric), letters(right, numeric));
  if (byLetters || sensitivity === 'base') return byLetters;
  const byAccents = sensitivity === 'case' ? 0 : compare(left.toLowerCase(), right.toLowerCase());
  if (byAccents || sensitivity === 'accent') return byAccents;
  return compare(right.replace(MARKS, ''), left.replace(MARKS, ''));
}

/** Rounds the decimal that is printed, not the binary fraction behind it, and halves away from zero. */
function decimal(value: number | bigint, places: number): string {
  if (typeof value === 'bigint') return `${value}`;
  const [mantissa, exponent] = Math.abs(value).toExponential().split('e');
  const digits = mantissa.replace('.', '');
  const kept = Number(exponent) + 1 + places;
  const units = kept < 0 ? 0n : BigInt(digits.padEnd(kept, '0').slice(0, kept)) + BigInt(digits[kept] >= '5');
  const text = `${units}`.padStart(places + 1, '0');
  const point = text.length - places;
  return `${value < 0 || Object.is(value, -0) ? '-' : ''}${text.slice(0, point)}.${text.slice(point)}`;
}

export function formatNumber(self: number | bigint, locale?: string, options: Intl.NumberFormatOptions = {}): string {
  const { minimumFractionDigits: least = 0, maximumFractionDigits: most = Math.max(3, least), ...others } = options;
  requirePlain('toLocaleString', ENGLISH, locale, others);
  const value = self.valueOf();
  if (typeof value === 'number' && !Number.isFinite(value)) return `${value}`.replace('Infinity', '∞');
  const [whole, fraction = ''] = decimal(value, most).split('.');
  const digits = fraction.replace(/0+$/, '').padEnd(least, '0');
  return whole.replace(/\B(?=(\d{3})+$)/g, ',') + (digits && `.${digits}`);
}

function dateFormat(method: string, write: (day: string, time: string) => string): Callback {
  return (self: Date, locale?: unknown, { timeZone, ...others }: Intl.DateTimeFormatOptions = {}): string => {
    const isUtc = timeZone === 'UTC';
    requirePlain(method, /^en(-US)?$/, locale, { ...others, timeZone: isUtc ? undefined : timeZone });
    if (Number.isNaN(self.getTime())) return 'Invalid Date';
    const [year, month, day, hours, ...rest] = ['FullYear', 'Month', 'Date', 'Hours', 'Minutes', 'Seconds'].map(
      (field: string): number => (self as Loose)[`get${isUtc ? 'UTC' : ''}${field}`](),
    );
    const clock = [hours % 12 || 12, ...rest.map((part: number): string => `${part}`.padStart(2, '0'))].join(':');
    return write(`${month + 1}/${day}/${year > 0 ? year : 1 - year}`, `${clock} ${hours < 12 ? 'AM' : 'PM'}`);
  };
}

export const formatDateTime = dateFormat('toLocaleString', (day: string, time: string): string => `${day}, ${time}`);
export const formatDate = dateFormat('toLocaleDateString', (day: string): string => day);
export const formatTime = dateFormat('toLocaleTimeString', (_: string, time: string): string => time);

export function formatList(self: ArrayLike<Loose>, ...args: unknown[]): string {
  return Array.from(self, (item: Loose): string => item?.toLocaleString(...args) ?? '').join();
}

function caseChange(method: 'toLowerCase' | 'toUpperCase'): Callback {
  return (self: unknown, locale?: unknown): string => {
    // Only these languages have rules of their own.
    requirePlain(method.replace('to', 'toLocale'), /^(?!(az|el|hy|lt|tr)\b)/i, locale, {});
    return `${self}`[method]();
  };
}

export const lowerCase = caseChange('toLowerCase');
export const upperCase = caseChange('toUpperCase');

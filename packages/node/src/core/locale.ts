import { unsupported } from './errors.ts';

/** The order of ASCII's white space, punctuation and digits in Unicode's collation. Letters follow. */
const BEFORE_LETTERS = '\t\n\v\f\r _-,;:!?.\'"()[]{}@*/\\&#%`^+<=>|~$0123456789';
const MARKS = /[\u0300-\u036f]/g;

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
export function localeCompare(self: unknown, other: unknown, _?: unknown, options?: Intl.CollatorOptions): number {
  const [left, right] = [`${self}`.normalize('NFD'), `${other}`.normalize('NFD')];
  const { numeric = false, sensitivity = 'variant' } = options ?? {};
  const byLetters = compare(letters(left, numeric), letters(right, numeric));
  if (byLetters || sensitivity === 'base') return byLetters;
  const byAccents = sensitivity === 'case' ? 0 : compare(left.toLowerCase(), right.toLowerCase());
  if (byAccents || sensitivity === 'accent') return byAccents;
  return compare(right.replace(MARKS, ''), left.replace(MARKS, ''));
}

/** Rounds the decimal that is printed, not the binary fraction behind it, and halves away from zero. */
function rounded(value: number, places: number): number {
  const [digits, exponent] = Math.abs(value).toExponential().split('e');
  return (Math.sign(value) * Math.round(Number(`${digits}e${Number(exponent) + places}`))) / 10 ** places;
}

export function formatNumber(self: number, locale?: string, options: Intl.NumberFormatOptions = {}): string {
  const { minimumFractionDigits: least = 0, maximumFractionDigits: most = Math.max(3, least), ...others } = options;
  if (Object.keys(others).length > 0 || !/^en(-US|-GB)?$/.test(locale ?? 'en')) {
    throw unsupported('Intl, which toLocaleString needs for this locale or these options,');
  }
  if (!Number.isFinite(Number(self))) return `${self}`.replace('Infinity', '∞');
  const [whole, fraction = ''] = rounded(Number(self), most).toFixed(most).split('.');
  const digits = fraction.replace(/0+$/, '').padEnd(least, '0');
  return whole.replace(/\B(?=(\d{3})+$)/g, ',') + (digits && `.${digits}`);
}

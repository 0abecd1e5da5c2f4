// The library's Buffer, with the engine's own conversions for text, which are far faster.

import { nodeError } from '../core/errors.ts';
import { defineLazy } from '../core/lazy.ts';

const library: Loose = require('buffer/index.js');
const { Buffer } = library;
const { from, byteLength, isEncoding } = Buffer;
const { toString: libraryToString, write } = Buffer.prototype;

function nameOf(encoding: unknown): string {
  if (typeof encoding !== 'string' || encoding === '') return 'utf8';
  const name = encoding.toLowerCase();
  if (name !== 'base64url' && !isEncoding(name))
    throw nodeError('ERR_UNKNOWN_ENCODING', `Unknown encoding: ${encoding}`, TypeError);
  return name === 'utf-8' ? 'utf8' : name === 'binary' ? 'latin1' : name;
}

function view(bytes: Uint8Array, start: number = 0, end: number = bytes.length): Uint8Array {
  const first = Math.min(Math.max(start || 0, 0), bytes.length);
  return new Uint8Array(bytes.buffer, bytes.byteOffset + first, Math.max(0, Math.min(end || 0, bytes.length) - first));
}

Buffer.isEncoding = (name: unknown): boolean =>
  typeof name === 'string' && (name.toLowerCase() === 'base64url' || isEncoding(name));

Buffer.from = (value: unknown, encoding?: unknown, length?: number): Uint8Array => {
  if (typeof value !== 'string') return from(value, encoding, length);
  const name = nameOf(encoding);
  if (name === 'utf8' || name === 'latin1' || name === 'ascii')
    return Object.setPrototypeOf(new Uint8Array(native.encodeText(value, name !== 'utf8')), Buffer.prototype);
  return from(value, name === 'base64url' ? 'base64' : name);
};

Buffer.byteLength = (value: unknown, encoding?: unknown): number =>
  typeof value === 'string'
    ? Buffer.from(value, Buffer.isEncoding(encoding) ? encoding : 'utf8').length
    : byteLength(value);

Buffer.prototype.toString = function toText(
  this: Uint8Array,
  encoding?: unknown,
  start?: number,
  end?: number,
): string {
  const name = nameOf(encoding);
  if (name === 'utf8') return native.decodeUtf8(view(this, start, end));
  if (name === 'latin1') return native.decodeLatin1(view(this, start, end));
  if (name !== 'base64url') return libraryToString.call(this, name, start, end);
  return libraryToString.call(this, 'base64', start, end).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
};

Buffer.prototype.write = function writeText(this: Uint8Array, text: string, ...rest: unknown[]): number {
  return write.call(this, text, ...rest.map((given: unknown): unknown => (given === 'base64url' ? 'base64' : given)));
};

for (const name of ['utf8', 'latin1', 'ascii', 'hex', 'base64', 'ucs2']) {
  Buffer.prototype[`${name}Slice`] = function slice(this: Buffer, start?: number, end?: number): string {
    return this.toString(name as BufferEncoding, start, end);
  };
  Buffer.prototype[`${name}Write`] = function put(
    this: Loose,
    text: string,
    offset: number = 0,
    length: number = this.length - offset,
  ): number {
    return this.write(text, offset, length, name);
  };
}

function btoa(text: unknown): string {
  if (/[\u0100-\uffff]/.test(`${text}`)) throw new DOMException('Invalid character', 'InvalidCharacterError');
  return Buffer.from(`${text}`, 'latin1').toString('base64');
}

function atob(text: unknown): string {
  const digits = `${text}`.replace(/[\t\n\f\r ]/g, '');
  const bare = digits.length % 4 === 0 ? digits.replace(/==?$/, '') : digits;
  if (/[^A-Za-z\d+/]/.test(bare) || bare.length % 4 === 1)
    throw new DOMException('Invalid character', 'InvalidCharacterError');
  return Buffer.from(bare, 'base64').toString('latin1');
}

const kStringMaxLength = 2 ** 30 - 1;
const exported = {
  ...library,
  atob,
  btoa,
  kStringMaxLength,
  constants: { MAX_LENGTH: library.kMaxLength, MAX_STRING_LENGTH: kStringMaxLength },
  isAscii: (bytes: Uint8Array): boolean => Buffer.from(bytes).every((byte: number): boolean => byte < 0x80),
  isUtf8: (bytes: Uint8Array): boolean => Buffer.from(Buffer.from(bytes).toString()).equals(Buffer.from(bytes)),
};
for (const name of ['Blob', 'File']) defineLazy(exported, name, (): unknown => require('../web/blob.ts')[name]);

export default exported;

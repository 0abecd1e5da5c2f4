import { invalidType, nodeError } from '../core/errors.ts';
import { utf8 } from '../core/io.ts';

const LABELS: Readonly<Record<string, RegExp>> = {
  'utf-8': /^(unicode-1-1-)?utf-?8$/,
  'utf-16le': /^(utf-16(le)?|ucs-2)$/,
  'windows-1252': /^(latin1|l1|iso-?8859-1|(us-)?ascii|windows-1252)$/,
};
/** Where windows-1252 differs from Latin-1: bytes 0x80 to 0x9f. */
const WINDOWS_1252 = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ';

export function bytesOf(data: ArrayBufferLike | ArrayBufferView, name: string = 'input'): Uint8Array {
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  if (native.classOf(data)?.endsWith('ArrayBuffer')) return new Uint8Array(data);
  throw invalidType(name, 'of type string or an instance of Buffer, TypedArray, or DataView', data);
}

/** Takes text too. */
export function toBytes(data: Loose, encoding?: BufferEncoding, name: string = 'data'): Uint8Array {
  if (typeof data !== 'string') return bytesOf(data, name);
  return !encoding || encoding === 'utf8' ? utf8(data) : Buffer.from(data, encoding);
}

export function toBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** How many of the bytes hold whole characters. */
function wholeLength(bytes: Uint8Array, encoding: string): number {
  const { length } = bytes;
  if (encoding === 'utf-16le') return (length & ~1) - ((bytes[(length & ~1) - 1] & 0xfc) === 0xd8 ? 2 : 0);
  for (let back = 1; encoding === 'utf-8' && back <= 3 && bytes[length - back] >= 0x80; back++) {
    if (bytes[length - back] >= 0xc0) return Math.clz32(~bytes[length - back] << 24) > back ? length - back : length;
  }
  return length;
}

export class TextEncoder {
  readonly encoding = 'utf-8';

  encode(text: unknown = ''): Uint8Array {
    return utf8(`${text}`);
  }

  encodeInto(text: string, into: Uint8Array): TextEncoderEncodeIntoResult {
    const start = utf8(text.slice(0, into.length + 1)).subarray(0, into.length);
    const fitting = start.subarray(0, wholeLength(start, 'utf-8'));
    into.set(fitting);
    return { read: native.decodeUtf8(fitting).length, written: fitting.length };
  }
}

export class TextDecoder {
  readonly encoding: string;
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  #held = new Uint8Array();
  #begun = false;

  constructor(label: string = 'utf-8', options?: TextDecoderOptions) {
    const encoding = Object.keys(LABELS).find((name: string): boolean =>
      LABELS[name].test(`${label}`.trim().toLowerCase()),
    );
    if (!encoding)
      throw nodeError('ERR_ENCODING_NOT_SUPPORTED', `The "${label}" encoding is not supported`, RangeError);
    this.encoding = encoding;
    this.fatal = Boolean(options?.fatal);
    this.ignoreBOM = Boolean(options?.ignoreBOM);
  }

  decode(input: ArrayBuffer | ArrayBufferView = new Uint8Array(), options?: TextDecodeOptions): string {
    const bytes = this.#held.length > 0 ? bytesOf(Buffer.concat([this.#held, bytesOf(input)])) : bytesOf(input);
    const length = options?.stream ? wholeLength(bytes, this.encoding) : bytes.length;
    this.#held = bytes.slice(length);
    const text = this.#convert(bytes.subarray(0, length));
    const hasMark = !this.#begun && !this.ignoreBOM && text.startsWith('\ufeff');
    this.#begun = Boolean(options?.stream) && (this.#begun || text !== '');
    return hasMark ? text.slice(1) : text;
  }

  #convert(bytes: Uint8Array): string {
    if (this.encoding === 'utf-16le') return toBuffer(bytes).toString('utf16le');
    if (this.encoding !== 'utf-8')
      return native
        .decodeLatin1(bytes)
        .replace(/[\x80-\x9f]/g, (byte: string): string => WINDOWS_1252[byte.charCodeAt(0) - 0x80]);
    const text = native.decodeUtf8(bytes);
    if (this.fatal && text.includes('\ufffd') && !Buffer.from(text).equals(bytes)) {
      throw nodeError(
        'ERR_ENCODING_INVALID_ENCODED_DATA',
        'The encoded data was not valid for encoding utf-8',
        TypeError,
      );
    }
    return text;
  }
}

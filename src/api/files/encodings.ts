import { decodeText, encodeText, fromByteString, toByteString } from '../../base/bytes.ts';
import { invalid } from '../../base/errors.ts';

interface Codec {
  decode(bytes: Uint8Array): string;
  encode(text: string): Uint8Array;
}

const utf8: Codec = { decode: decodeText, encode: encodeText };
const latin1: Codec = { decode: toByteString, encode: fromByteString };

const CODECS = {
  utf8,
  'utf-8': utf8,
  latin1,
  binary: latin1,
  base64: { decode: (bytes) => btoa(toByteString(bytes)), encode: (text) => fromByteString(atob(text)) },
  hex: {
    decode: (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join(''),
    encode: (text) => Uint8Array.from(text.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16)),
  },
} satisfies Record<string, Codec>;

export type Encoding = keyof typeof CODECS;

export function codecFor(encoding: Encoding): Codec {
  if (Object.hasOwn(CODECS, encoding)) return CODECS[encoding];
  throw invalid(`there is no encoding ${encoding}; there are ${Object.keys(CODECS).join(', ')}`);
}

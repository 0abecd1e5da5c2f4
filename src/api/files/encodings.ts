import { encodeText, fromByteString, toByteString } from '../../base/bytes.ts';
import { invalid } from '../../base/errors.ts';
import { decodeInSteps, piecesOf, type Steps, utf8PiecesOf } from '../../base/slices.ts';

interface Codec {
  decode(bytes: Uint8Array): Steps<string>;
  encode(text: string): Uint8Array;
}

/** A piece has a multiple of three bytes, as base64 needs. */
const byPieces =
  (decode: (piece: Uint8Array) => string): Codec['decode'] =>
  (bytes) =>
    decodeInSteps(piecesOf(bytes), decode);

const utf8: Codec = { decode: (bytes) => decodeInSteps(utf8PiecesOf(bytes)), encode: encodeText };
const latin1: Codec = {
  decode: byPieces(toByteString),
  encode: (text) => fromByteString(valid('latin1', text, /[^\0-\xff]/)),
};
const strictUtf8 = new TextDecoder('utf-8', { ignoreBOM: true, fatal: true });

function valid(encoding: string, text: string, fault: RegExp): string {
  const at = text.search(fault);
  if (at >= 0) throw invalid(`the data is not ${encoding}: it has ${JSON.stringify(text[at])} at ${at}`);
  return text;
}

/** As in Node, it takes both alphabets, white space and missing padding. */
function fromBase64(text: string): Uint8Array {
  const standard = valid('base64', text, /[^\w\s+/=-]/)
    .replaceAll('-', '+')
    .replaceAll('_', '/');
  try {
    return fromByteString(atob(standard));
  } catch {
    throw invalid('the data is not base64: its length or its padding is wrong');
  }
}

function fromHex(text: string): Uint8Array {
  if (valid('hex', text, /[^\da-f]/i).length % 2) throw invalid('the data is not hex: its length is odd');
  return Uint8Array.from(text.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));
}

const CODECS = {
  utf8,
  'utf-8': utf8,
  latin1,
  binary: latin1,
  base64: { decode: byPieces((bytes) => btoa(toByteString(bytes))), encode: fromBase64 },
  hex: {
    decode: byPieces((bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('')),
    encode: fromHex,
  },
} satisfies Record<string, Codec>;

export type Encoding = keyof typeof CODECS;

/** Nothing, if the text would not give the same bytes back. */
export function* textIfExact(bytes: Uint8Array): Steps<string | undefined> {
  try {
    return yield* decodeInSteps(utf8PiecesOf(bytes), (piece) => strictUtf8.decode(piece));
  } catch {
    return undefined;
  }
}

export function codecFor(encoding: Encoding): Codec {
  if (Object.hasOwn(CODECS, encoding)) return CODECS[encoding];
  throw invalid(`there is no encoding ${encoding}; there are ${Object.keys(CODECS).join(', ')}`);
}

import { fromByteString, toByteString } from '../../base/bytes.ts';
import { ownInSteps } from '../../base/data.ts';
import { invalid } from '../../base/errors.ts';
import { concatInSteps, decodeInSteps, piecesOf, STEP_BYTES, type Steps, utf8PiecesOf } from '../../base/slices.ts';

interface Codec {
  decode(bytes: Uint8Array): Steps<string>;
  encode(text: string): Steps<Uint8Array>;
}

/** A piece has a multiple of three bytes, as base64 needs. */
const byPieces =
  (decode: (piece: Uint8Array) => string): Codec['decode'] =>
  (bytes) =>
    decodeInSteps(piecesOf(bytes), decode);

const utf8: Codec = { decode: (bytes) => decodeInSteps(utf8PiecesOf(bytes)), encode: ownInSteps };
const latin1: Codec = {
  decode: byPieces(toByteString),
  encode: (text) => inPieces('latin1', text, /[^\0-\xff]/, fromByteString),
};

function* inPieces(
  encoding: string,
  text: string,
  fault: RegExp,
  encode: (piece: string, isLast: boolean) => Uint8Array,
): Steps<Uint8Array> {
  const parts: Uint8Array[] = [];
  for (let start = 0; start < text.length; start += STEP_BYTES) {
    const piece = text.slice(start, start + STEP_BYTES);
    const at = piece.search(fault);
    if (at >= 0) throw invalid(`the data is not ${encoding}: it has ${JSON.stringify(piece[at])} at ${start + at}`);
    parts.push(encode(piece, start + STEP_BYTES >= text.length));
    yield;
  }
  return yield* concatInSteps(parts);
}

/** As in Node, it takes both alphabets, white space and missing padding. */
function fromBase64(text: string): Steps<Uint8Array> {
  const wrong = (): Error => invalid('the data is not base64: its length or its padding is wrong');
  let left = '';
  return inPieces('base64', text, /[^\w\s+/=-]/, (piece, isLast) => {
    const digits = left + piece.replace(/\s/g, '').replaceAll('-', '+').replaceAll('_', '/');
    // Only the last group of four may have padding, so one is kept back.
    const end = isLast ? digits.length : Math.max(0, digits.length - 1) & ~3;
    left = digits.slice(end);
    if (!isLast && digits[end - 1] === '=') throw wrong();
    try {
      return fromByteString(atob(digits.slice(0, end)));
    } catch {
      throw wrong();
    }
  });
}

/** Letters have the seventh bit, and count from 1 in the lowest four. */
const hexValue = (code: number): number => (code & 15) + 9 * (code >> 6);

const fromHex = (text: string): Steps<Uint8Array> =>
  inPieces('hex', text, /[^\da-f]/i, (piece) => {
    if (piece.length % 2) throw invalid('the data is not hex: its length is odd');
    const bytes = new Uint8Array(piece.length / 2);
    for (let at = 0; at < piece.length; at++) bytes[at >> 1] = (bytes[at >> 1] << 4) | hexValue(piece.charCodeAt(at));
    return bytes;
  });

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

export function codecFor(encoding: Encoding): Codec {
  if (Object.hasOwn(CODECS, encoding)) return CODECS[encoding];
  throw invalid(`there is no encoding ${encoding}; there are ${Object.keys(CODECS).join(', ')}`);
}

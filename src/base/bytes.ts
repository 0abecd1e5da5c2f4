/** Bytes held one to a character. Names, paths and arguments are these, so they need not be valid UTF-8. */
export type ByteString = string;

const ARGUMENTS_PER_CALL = 8192;
/** Below this, a loop beats making a view for `set`. */
const SHORT_COPY = 48;
const NOT_ASCII = /[^\0-\x7f]/;

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

export const NO_BYTES: Uint8Array = new Uint8Array(0);

export const encodeText = (text: string): Uint8Array => encoder.encode(text);
export const decodeText = (bytes: Uint8Array): string => decoder.decode(bytes);

export function toByteString(bytes: Uint8Array, start = 0, end = bytes.length): ByteString {
  let result = '';
  for (let at = start; at < end; at += ARGUMENTS_PER_CALL) {
    // Engines spread a plain array several times faster than a view.
    const codes = new Array<number>(Math.min(end - at, ARGUMENTS_PER_CALL));
    for (let index = 0; index < codes.length; index++) codes[index] = bytes[at + index];
    result += String.fromCharCode.apply(undefined, codes);
  }
  return result;
}

export function putByteString(target: Uint8Array, at: number, text: ByteString): void {
  for (let index = 0; index < text.length; index++) target[at + index] = text.charCodeAt(index);
}

export function fromByteString(text: ByteString): Uint8Array {
  const bytes = new Uint8Array(text.length);
  putByteString(bytes, 0, text);
  return bytes;
}

export const textToByteString = (text: string): ByteString =>
  NOT_ASCII.test(text) ? toByteString(encodeText(text)) : text;
export const byteStringToText = (text: ByteString): string =>
  NOT_ASCII.test(text) ? decodeText(fromByteString(text)) : text;

export function copyBytes(source: Uint8Array, from: number, target: Uint8Array, to: number, count: number): void {
  if (count >= SHORT_COPY) target.set(source.subarray(from, from + count), to);
  else for (let index = 0; index < count; index++) target[to + index] = source[from + index];
}

export function concatBytes(parts: readonly Uint8Array[]): Uint8Array {
  if (parts.length === 1) return parts[0];
  const whole = new Uint8Array(parts.reduce((total, part) => total + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

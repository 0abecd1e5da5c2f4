import type { ExecResult } from 'hermitsh';

export const DEFAULT_OUTPUT_CHARS = 30_000;

/** What text does not hold: most control characters, and the mark for bytes that are not UTF-8. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const NOT_TEXT = /[\0-\x06\x0e-\x1a\x1c-\x1f\ufffd]/g;
const BINARY_SHARE = 0.1;
/** A few words of Latin-1 are still worth reading. */
const MAX_STRAY_CHARACTERS = 8;

/** A model reads a result as JSON, where one character may take six. */
export const lengthInJson = (text: string): number => JSON.stringify(text).length - 2;

/** How many characters from the start of `characters` fit, counted in UTF-16 units. */
function fitting(characters: Iterable<string>, room: number): number {
  let [length, left] = [0, room];
  for (const character of characters) {
    left -= lengthInJson(character);
    if (left < 0) break;
    length += character.length;
  }
  return length;
}

/** Keeps the start and the end, since that is where a command says what it does and how it failed. */
export function shorten(text: string, maxChars: number, advice = 'use head, tail or grep to see them'): string {
  if (text.length <= maxChars && lengthInJson(text) <= maxChars) return text;
  const head = fitting(text, Math.ceil(maxChars / 2));
  const tail = fitting([...text.slice(Math.max(head, text.length - maxChars))].reverse(), Math.floor(maxChars / 2));
  const notice = `[... ${text.length - head - tail} of ${text.length} characters left out; ${advice} ...]`;
  return `${text.slice(0, head)}\n${notice}\n${text.slice(text.length - tail)}`;
}

/** Puts a notice in place of the lines from the first to the last that are binary. */
export function withoutBinary(text: string): string {
  let [first, last, count] = [-1, -1, 0];
  for (NOT_TEXT.lastIndex = 0; NOT_TEXT.test(text); count++) {
    last = NOT_TEXT.lastIndex - 1;
    if (first < 0) first = last;
  }
  if (count === 0) return text;
  const start = text.lastIndexOf('\n', first) + 1;
  const end = text.indexOf('\n', last) + 1 || text.length;
  if (count < (end - start) * BINARY_SHARE || (count <= MAX_STRAY_CHARACTERS && !text.includes('\0'))) return text;
  const notice = `[... about ${end - start} bytes of binary output left out; use od -c, cat -v or base64 to see them ...]`;
  return `${text.slice(0, start)}${notice}\n${text.slice(end)}`;
}

export const forModel = <Result extends ExecResult>(result: Result, maxChars: number): Result => ({
  ...result,
  stdout: shorten(withoutBinary(result.stdout), maxChars),
  stderr: shorten(withoutBinary(result.stderr), maxChars),
});

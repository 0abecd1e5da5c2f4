import stripAnsi from 'strip-ansi';

/** The library takes these C1 characters to start a sequence too. In UTF-8 output they are data, often mojibake. */
const C1_INTRODUCER = /([\x90\x98\x9b\x9d-\x9f])/;

/** Takes out the sequences that start with ESC. */
export const stripEscapes = (text: string): string =>
  text.includes('\x1b') ? text.split(C1_INTRODUCER).map(stripAnsi).join('') : text;

/** A longer sequence is taken for text, so that no step has much to search. */
const MAX_SEQUENCE_LENGTH = 4 * 1024 * 1024;
/** Everything that more text could still make into a sequence, or into a longer one, and a little besides. */
const UNFINISHED =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what sequences are made of.
  /^\x1b(?:.{0,12}|\][^\x07\x18\x1a\x1b\x80-\x9f]*\x1b?|[PX^_k][^\x18\x1a\x1b\x80-\x9f]*\x1b?|\[?[ -?]*)$/s;

/** Where a sequence starts that may go on after the text, or else the text's end. */
function startOfUnfinished(text: string): number {
  if (!text.includes('\x1b')) return text.length;
  // An ESC at the very end may be half of the terminator ESC \.
  const start = text.lastIndexOf('\x1b', text.length - 2);
  if (
    start >= 0 &&
    text[start + 1] !== '\\' &&
    text.length - start <= MAX_SEQUENCE_LENGTH &&
    UNFINISHED.test(text.slice(start))
  )
    return start;
  return text.length - Number(text.endsWith('\x1b'));
}

/** Strips text that comes in pieces, as if it had come whole. A call without text gives what was held back. */
export function escapeStripper(): (piece?: string) => string {
  let held = '';
  return (piece) => {
    const text = held + (piece ?? '');
    const end = piece === undefined ? text.length : startOfUnfinished(text);
    held = text.slice(end);
    const stripped = stripEscapes(text.slice(0, end));
    // V8 holds the result as a tree of all its parts, forty times the size, until a character is asked for.
    stripped.charCodeAt(0);
    return stripped;
  };
}

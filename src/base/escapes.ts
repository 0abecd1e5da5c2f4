import stripAnsi from 'strip-ansi';

/** The library takes these C1 characters to start a sequence too. In UTF-8 output they are data, often mojibake. */
const C1_INTRODUCER = /([\x90\x98\x9b\x9d-\x9f])/;

/** Takes out the sequences that start with ESC. */
export const stripEscapes = (text: string): string =>
  text.includes('\x1b') ? text.split(C1_INTRODUCER).map(stripAnsi).join('') : text;

import type { ByteString } from '../../base/bytes.ts';

const SPECIAL = /[^\w%+,./:=@ -]/g;

/**
 * Quotes a word for bash. Whatever could mean something is written as an escape, so the word is inert even where the
 * text before it ends in a comment or an open quote.
 */
export function quote(word: ByteString): ByteString {
  const escaped = word.replace(SPECIAL, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`);
  return escaped === word ? `'${word}'` : `$'${escaped}'`;
}

import type { ExecResult } from 'hermitsh';

/** Keeps the start and the end, since that is where a command says what it does and how it failed. */
export function shorten(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const head = text.slice(0, Math.ceil(maxChars / 2)).replace(/[\uD800-\uDBFF]$/, '');
  const tail = text.slice(text.length - Math.floor(maxChars / 2)).replace(/^[\uDC00-\uDFFF]/, '');
  const omitted = text.length - head.length - tail.length;
  return `${head}\n[... ${omitted} of ${text.length} characters left out; use head, tail or grep to see them ...]\n${tail}`;
}

export const forModel = <Result extends ExecResult>(result: Result, maxChars: number): Result => ({
  ...result,
  stdout: shorten(result.stdout, maxChars),
  stderr: shorten(result.stderr, maxChars),
});

import { type ExecOptions, type ExecResult, type Sandbox, SandboxError } from 'hermitsh';

const PART = /([ \t\n]+)|'([^']*)'|"|\\(.)|([^ \t\n'"\\]+)/sy;
const QUOTED_PART = /([^"\\]+)|\\([$`"\\])|\\\n|(\\)/y;

/**
 * Splits a line as a POSIX shell's quoting rules do, and gives no other character a meaning. The libraries for this
 * either act on `$` and `|`, or keep the backslash of "\$".
 */
export function splitWords(line: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  let at = 0;
  const next = (pattern: RegExp): RegExpExecArray => {
    pattern.lastIndex = at;
    const match = pattern.exec(line);
    if (!match) throw new SandboxError('INVALID_ARGUMENT', 'the command ends inside quotes or with a backslash');
    at = pattern.lastIndex;
    return match;
  };
  while (at < line.length) {
    const [whole, space, single, escaped, plain] = next(PART);
    if (space) {
      if (word !== undefined) words.push(word);
      word = undefined;
    } else if (whole === '"') {
      for (word ??= ''; line[at] !== '"'; ) word += next(QUOTED_PART).slice(1).join('');
      at++;
    } else if (escaped !== '\n') word = (word ?? '') + (single ?? escaped ?? plain);
  }
  return word === undefined ? words : [...words, word];
}

/** Runs a program with exactly these words, under `exec`'s queue and limits. One that is missing exits with 127. */
export async function execWords(
  sandbox: Pick<Sandbox, 'exec'>,
  words: readonly string[],
  options?: ExecOptions,
): Promise<ExecResult> {
  if (!Array.isArray(words) || words.length === 0)
    throw new SandboxError('INVALID_ARGUMENT', 'the command must have at least one word');
  return sandbox.exec('exec --', { ...options, args: words });
}

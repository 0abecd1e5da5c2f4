import { refuse } from './checks.ts';

const TOKEN = /\\.|\/\*\*(?=\/)|\/\*\*$|\[[!^]?.[^\]]*\]|./gsu;

export const literally = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** The source of a regular expression, with the flags s and u, for a glob of paths. `*` matches a leading dot too. */
export function globSource(glob: string, what: string): string {
  const bad = (why: string): never => refuse(`${what} is not a valid glob: ${why}`);
  let braces = 0;
  const source = glob.replace(TOKEN, (token, at: number) => {
    if (token === '/**') return at + token.length === glob.length ? '/.+' : '(?:/.+)?';
    if (token === '*' || token === '?') return token === '*' ? '[^/]*' : '[^/]';
    if (token === '[') return bad('a [ is not closed');
    if (token === '\\') return bad('it ends in a backslash');
    if (token.startsWith('[')) {
      const [, negated, members] = /^\[([!^]?)(.+)\]$/su.exec(token) as string[];
      if (members.includes('[:')) bad('it has no named classes, such as [:digit:]');
      if ([...members.matchAll(/(.)-(.)/gsu)].some(([, from, to]) => from > to)) bad(`${token} runs backwards`);
      return `(?!/)[${negated && '^'}${literally(members)}]`;
    }
    if (token === '{') braces++;
    if (token === '{' || (braces > 0 && token === ',')) return token === '{' ? '(?:' : '|';
    if (token !== '}' || braces === 0) return literally(token.replace(/^\\/, ''));
    braces--;
    return ')';
  });
  return braces > 0 ? bad('a { is not closed') : source;
}

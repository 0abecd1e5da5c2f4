import { readdirSync, readFileSync } from 'node:fs';
import { marked } from 'marked';

export const PAGES = [
  'README.md',
  ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? [`docs/${name}`] : [])),
];

/** Every token of a page, in order, with those in lists and tables. */
export function tokensOf(page: string) {
  const tokens = [];
  marked.walkTokens(marked.lexer(readFileSync(page, 'utf8')), (token) => void tokens.push(token));
  return tokens.filter(({ type }) => type !== 'space');
}

export interface Block {
  name: string;
  language: string;
  code: string;
  /** The reason in a `<!-- not run: REASON -->` just above it. */
  notRun?: string;
}

export function blocksOf(page: string): Block[] {
  const source = readFileSync(page, 'utf8');
  return tokensOf(page).flatMap(({ type, lang, text, raw }, at, tokens) => {
    if (type !== 'code') return [];
    const line = source.slice(0, source.indexOf(raw)).split('\n').length;
    const notRun = /^<!-- not run: (.+?) -->/s.exec(tokens[at - 1].raw)?.[1];
    return [{ name: `${page}:${line}`, language: lang, code: text, notRun }];
  });
}

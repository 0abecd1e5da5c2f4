import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { PAGES, tokensOf } from './pages.ts';

/** As GitHub names them. */
const anchorsOf = (page: string) =>
  tokensOf(page)
    .filter(({ type }) => type === 'heading')
    .map(({ text }) =>
      text
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );

function leadsSomewhere(page: string, href: string) {
  const [path, anchor] = href.split('#');
  const target = path ? join(dirname(page), path) : page;
  return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor));
}

test.for([...PAGES, 'CHANGELOG.md'])('the links of %s lead to files and headings', (page) => {
  const links = tokensOf(page).flatMap(({ href }) => (href && !/^\w+:/.test(href) ? [href] : []));
  expect(links.filter((href) => !leadsSomewhere(page, href))).toEqual([]);
});

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Each keeper is in every sandbox, so it goes wherever another port does. */
const SHARED = [
  {
    keeper: 'bash',
    title: 'General Public License, version 3',
    text: /^[ \t]*GNU GENERAL PUBLIC LICENSE\s+Version 3, 29 June 2007.*?why-not-lgpl\.html>\.$/ms,
  },
  {
    keeper: 'libc',
    title: 'General Public License, version 2',
    text: /^[ \t]*GNU GENERAL PUBLIC LICENSE\s+Version 2, June 1991.*?instead of this License\.$/ms,
  },
  {
    keeper: 'libc',
    title: 'Lesser General Public License, version 2.1',
    text: /^[ \t]*GNU LESSER GENERAL PUBLIC LICENSE\s+Version 2\.1, February 1999.*?all there is to it!$/ms,
  },
];

/** In a port of the core package, refers to the one copy of each of GNU's licences. A copy for each would add a megabyte. */
export function shareLicences(name: string, folder: string): void {
  const path = join(folder, 'COPYRIGHT');
  let files = readFileSync(path, 'utf8').split(/^(?===== )/m);
  for (const { keeper, title, text } of SHARED) {
    const pointer = `The GNU ${title}, whose text is in ${keeper}/COPYRIGHT.`;
    if (keeper !== name) files = files.map((file: string): string => file.replace(text, pointer));
  }
  writeFileSync(path, files.join(''));
}

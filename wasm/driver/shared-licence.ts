import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Every sandbox has this port, so it goes wherever another does. */
const KEEPER = 'bash';
const GPL_3 = /^[ \t]*GNU GENERAL PUBLIC LICENSE\s+Version 3, 29 June 2007.*?why-not-lgpl\.html>\.$/gms;

/** In a port of the core package, refers to the one copy of the GPL. A copy for each would add most of a megabyte. */
export function shareLicence(name: string, folder: string): void {
  if (name === KEEPER) return;
  const path = join(folder, 'COPYRIGHT');
  const pointer = `The GNU General Public License, version 3, whose text is in ${KEEPER}/COPYRIGHT.`;
  writeFileSync(path, readFileSync(path, 'utf8').replace(GPL_3, pointer));
}

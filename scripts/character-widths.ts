import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { characterTables } from '../wasm/driver/libc.ts';

const FIELDS_PER_KIND = 4;
const FIRST_PRINTABLE = 0x20;

/** What the programs' wcwidth gives, read from the tables that are built into them: where each run of one width starts. */
export async function characterWidths(): Promise<[first: number, width: number][]> {
  await characterTables.ready();
  const header = readFileSync(join(characterTables.path, 'character-tables.h'), 'utf8');
  const [kinds, kindInBlock, blockOf] = [...header.matchAll(/\[\] = \{(.*),\};/g)].map(([, values]): number[] =>
    values.split(',').map(Number),
  );
  const [codes, block] = (/CODES = (\d+), BLOCK = (\d+)/.exec(header) as string[]).slice(1).map(Number);
  const runs: [number, number][] = [[0, 0]];
  for (let code = FIRST_PRINTABLE; code < codes; code++) {
    const kind = kindInBlock[blockOf[Math.floor(code / block)] * block + (code % block)];
    // -1 means that it is not printable. readline then counts one cell.
    const width = Math.abs(kinds[kind * FIELDS_PER_KIND + 1]);
    if (width !== runs[runs.length - 1][1]) runs.push([code, width]);
  }
  return runs;
}

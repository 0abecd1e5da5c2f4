import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { SOURCE_LICENCES } from '../../scripts/licences.ts';

/** The package's `license` must be its own MIT, and the licences of all that its SBOM lists. Gives the SBOM's URLs. */
export function expectTrueLicence(folder: string): string[] {
  const read = (path: string) => JSON.parse(readFileSync(join(folder, path), 'utf8'));
  const { components } = read('dist/sbom.cdx.json');
  expect(components.filter(({ name, licenses }) => !licenses && !SOURCE_LICENCES[name])).toEqual([]);
  const terms = components.flatMap(
    ({ licenses }) => licenses?.[0].expression.replace(/^\((.*)\)$/, '$1').split(' AND ') ?? [],
  );
  expect(read('package.json').license).toBe([...new Set(['MIT', ...terms.sort()])].join(' AND '));
  return components.map(({ purl }) => purl);
}

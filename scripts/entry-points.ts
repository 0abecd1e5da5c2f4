import { readFileSync, writeFileSync } from 'node:fs';

export const LIB = './dist/lib/';

/** `module-sync` and `module` come first, so that only a loader which cannot load an ES module gets the second copy. */
function conditionsFor(path: string): Record<string, string> {
  const withEnding = (ending: string): string => path.replace(/\.js$/, ending);
  return { types: withEnding('.d.ts'), module: path, 'module-sync': path, require: withEnding('.cjs'), default: path };
}

/**
 * One line in package.json adds an entry point: "./box": "./dist/lib/adapters/box.js" builds src/adapters/box.ts.
 * This writes such lines out as conditions, and gives the source file of each entry point.
 */
export function completeEntryPoints(manifestPath: string): string[] {
  const before = readFileSync(manifestPath, 'utf8');
  const manifest = JSON.parse(before);
  const sources: string[] = [];
  for (const [name, target] of Object.entries<string | { default: string }>(manifest.exports)) {
    const path = typeof target === 'string' ? target : target.default;
    if (!path.startsWith(LIB)) continue;
    if (typeof target === 'string') manifest.exports[name] = conditionsFor(path);
    sources.push(path.replace(LIB, 'src/').replace(/\.js$/, '.ts'));
  }
  const after = `${JSON.stringify(manifest, null, 2)}\n`;
  if (after !== before) writeFileSync(manifestPath, after);
  return sources;
}

import { resolve } from 'node:path';
import type { Plugin } from 'esbuild';

/**
 * esbuild makes a chunk for each set of importers, so the code that `entry` needs at once would be in a dozen files,
 * which each take Node a millisecond. If all that is imported late imports `entry` too, that code has one set.
 */
export const oneFirstChunk = (entry: string): Plugin => ({
  name: 'one-first-chunk',
  setup(bundler): void {
    bundler.onResolve({ filter: /^\..*\.ts$/, namespace: 'file' }, ({ kind, path, resolveDir }) =>
      kind === 'dynamic-import' ? { path: resolve(resolveDir, path), namespace: 'late' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'late' }, ({ path }) => ({
      contents: `import ${JSON.stringify(entry)}; export * from ${JSON.stringify(path)};`,
      resolveDir: '.',
    }));
  },
});

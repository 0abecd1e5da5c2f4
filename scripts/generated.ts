import type { Plugin } from 'esbuild';

/** Supplies the modules named `hermitsh:...`. What they import by a relative path is left for run time. */
export function generated(modules: Record<string, string>): Plugin {
  return {
    name: 'generated',
    setup(bundler): void {
      bundler.onResolve({ filter: /^hermitsh:/ }, ({ path }) => ({ path, namespace: 'generated' }));
      bundler.onResolve({ filter: /^\.\.?\//, namespace: 'generated' }, () => ({ external: true }));
      bundler.onLoad({ filter: /./, namespace: 'generated' }, ({ path }) => ({ contents: modules[path] }));
    },
  };
}

export const exporting = (value: unknown): string => `export default ${JSON.stringify(value)};`;

import { createRequire } from 'node:module';
import { defineConfig } from 'vitest/config';

export default defineConfig(({ mode }) => ({
  // Tests use the built package, as its users do.
  plugins: [
    {
      name: 'built-package',
      enforce: 'pre',
      resolveId: (id) => (/^hermitsh($|\/)/.test(id) ? createRequire(import.meta.url).resolve(id) : undefined),
    },
  ],
  resolve: { alias: [{ find: /^@hermitsh\/(.*)/, replacement: `${import.meta.dirname}/packages/$1/dist/index.js` }] },
  oxc: { target: 'es2022' },
  test: {
    include: mode === 'extras' ? ['test/extras/*.test.ts'] : ['test/**/*.test.ts', '!test/extras/**'],
    globalSetup: ['test/support/install-oracle.ts', 'test/support/shared-engines.ts'],
    testTimeout: 120_000,
    hookTimeout: 300_000,
    server: { deps: { external: [/\/dist\//] } },
  },
}));

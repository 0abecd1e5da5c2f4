import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Tests use the built package, as its users do.
  resolve: { alias: [{ find: /^hermitsh$/, replacement: fileURLToPath(new URL('dist/node.js', import.meta.url)) }] },
  oxc: { target: 'es2022' },
  test: {
    include: ['test/**/*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 300_000,
    server: { deps: { external: [/\/dist\//] } },
  },
});

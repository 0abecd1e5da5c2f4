import { readFileSync } from 'node:fs';
import type { Plugin } from 'esbuild';

/** Keeps in the first chunk all that is imported late but the kernel, since a service worker cannot import late. */
export const onlyKernelLate: Plugin = {
  name: 'only-kernel-late',
  setup(bundler): void {
    bundler.onLoad({ filter: /\/src\/(api|host|programs)\/.*\.ts$/, namespace: 'file' }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(
        /\bimport(\('(?!\.\.\/worker\/slot\.ts)[^']+\.ts'\))/g,
        'Promise.resolve(require$1)',
      ),
      loader: 'ts',
    }));
  },
};

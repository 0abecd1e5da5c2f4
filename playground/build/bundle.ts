import { basename } from 'node:path';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { exporting, generated } from '../../scripts/generated.ts';
import type { PackedFile } from '../page/catalogue.ts';

type Engine = Pick<BuildOptions, 'alias' | 'plugins'>;

const engineAt = (path: string): Engine['alias'] => ({
  hermitsh: path,
  'hermitsh/core': path,
  'hermitsh/stores': './dist/lib/stores/index.js',
});

/** The page brings its own copies of the programs, so it wants the build that embeds none. */
export const WHOLE_ENGINE: Engine = { alias: engineAt('./dist/core-browser.js') };

/** Only `workers: false` would import it. */
const withoutKernel: Plugin = {
  name: 'without-kernel',
  setup: (bundler): void => bundler.onResolve({ filter: /\/worker\/slot\.ts$/ }, () => ({ external: true })),
};

/** For a page that names its worker's script, and imports the code for previews from `previews` on first use. */
export const leanEngine = (previews: PackedFile): Engine => ({
  alias: engineAt('./src/index.ts'),
  plugins: [
    withoutKernel,
    generated({
      'hermitsh:worker': exporting(''),
      'hermitsh:programs': exporting([]),
      'hermitsh:preview': `export const loadView = () => import('./${basename(previews.name)}');`,
    }),
  ],
});

/** A file of playground/page with all that it imports, and with `constants` for the names that it declares. */
export async function bundle(entry: string, constants: object = {}, engine: Engine = {}): Promise<string> {
  const { outputFiles } = await build({
    ...engine,
    entryPoints: [`playground/page/${entry}`],
    bundle: true,
    minify: true,
    write: false,
    // Chromium keeps the compiled code of what a service worker has stored, but not for a module.
    format: 'iife',
    banner: {
      js: entry === 'main.ts' ? `'use strict'; const SCRIPT_URL = document.currentScript.src || location.href;` : '',
    },
    target: 'es2022',
    tsconfigRaw: {},
    define: {
      'import.meta.url': 'SCRIPT_URL',
      ...Object.fromEntries(Object.entries(constants).map(([name, value]) => [name, JSON.stringify(value)])),
    },
  });
  return outputFiles[0].text;
}

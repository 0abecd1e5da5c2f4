import { mkdirSync, writeFileSync } from 'node:fs';
import { posix } from 'node:path';
import { type BuildOptions, build, type Metafile } from 'esbuild';
import { BRIDGE_PATH, WORKER_PATH } from '../src/preview/origin/names.ts';
import { LOADING } from '../src/preview/status.ts';
import { exporting, generated } from './generated.ts';

const VIEW = 'preview-view.js';
/** The page can run code in the bridge, so the bridge too must be kept from the network. */
const BRIDGE_POLICY = "default-src 'self' 'unsafe-inline'; form-action 'none'";

/** The module `hermitsh:preview` for the bundle dist/NAME.js. */
export function previewLoader(name: string): string {
  if (['workerd', 'edge-light'].includes(name))
    return "export const loadView = () => Promise.reject(new Error('previews need a browser'));";
  return `export const loadView = () => import('${posix.relative(posix.dirname(name), '.') || '.'}/${VIEW}');`;
}

/** Writes what `showPreview` loads on first use, and the folder that a preview's origin serves. */
export async function bundlePreview(common: BuildOptions): Promise<Metafile[]> {
  const metafiles: Metafile[] = [];
  const source = async (
    entry: string,
    embedded: Record<string, string> = {},
    format: 'iife' | 'esm' = 'iife',
  ): Promise<string> => {
    const modules = Object.entries(embedded).map(([name, text]) => [`hermitsh:preview-${name}`, exporting(text)]);
    const { outputFiles, metafile } = await build({
      ...common,
      entryPoints: [`src/preview/${entry}`],
      format,
      minify: true,
      write: false,
      metafile: true,
      logOverride: { 'unsupported-dynamic-import': 'silent' },
      plugins: [generated(Object.fromEntries(modules))],
    });
    metafiles.push(metafile);
    return outputFiles[0].text;
  };
  // Inside a script element, `<!--` would change where the HTML parser thinks that it ends.
  const inline = (script: string): string => script.replaceAll('<!--', '\\x3c!--');
  const script = inline(await source('origin/bridge.ts', { page: await source('origin/page.ts') }));
  const bridge = `<!doctype html><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="${BRIDGE_POLICY}">
<title>Preview</title>${LOADING}<script>${script}</script>\n`;
  mkdirSync('dist/preview', { recursive: true });
  writeFileSync(`dist/preview${BRIDGE_PATH}`, bridge);
  writeFileSync(`dist/preview${WORKER_PATH}`, await source('origin/service-worker.ts', { bridge }));
  writeFileSync(`dist/${VIEW}`, await source('view.ts', { frame: inline(await source('frame/main.ts')) }, 'esm'));
  return metafiles;
}

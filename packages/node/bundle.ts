// Turns src/ into units: one CommonJS function for each file, holding the libraries that it imports.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import type { OnLoadArgs, OnLoadResult, OnResolveArgs, OnResolveResult, Plugin, PluginBuild } from 'esbuild';
import { bundledNotices } from '../../scripts/notices.ts';
import { contentOf, filesIn } from '../../wasm/driver/cache.ts';
import type { OwnFiles } from '../../wasm/driver/recipe.ts';
import { BUILTINS } from './src/core/builtin-names.ts';

type Edit = readonly [pattern: RegExp, replacement: string];

const ROOT = join(import.meta.dirname, '../..');
const SOURCE = join(import.meta.dirname, 'src');
/** Shared with the host. */
const HTTP_PARSER = join(ROOT, 'src/base/http-parser.ts');

/** What libraries import, where the runtime has its own. */
const REPLACED: Readonly<Record<string, string>> = {
  'process/': 'node:process',
  'util/': 'node:util',
  'string_decoder/': 'node:string_decoder',
  'abort-controller': 'web/abort',
  '../../global': 'web/dispatcher',
};

/** What must change in libraries' files. An edit that no longer matches fails the build. */
const EDITS: readonly (readonly [file: RegExp, edits: readonly Edit[]])[] = [
  [
    // It expects Atomics, cannot see into the engine by itself, and would load `URL` for every object.
    /node-inspect-extracted.dist/,
    [
      [/"Atomics",/, ''],
      [/getPromiseDetails:\(\)=>\[\w+,void 0\]/, 'getPromiseDetails:require("unit:core/native").promiseDetails'],
      [/previewEntries:\w=>\[\[\],!1\]/, 'previewEntries:require("unit:core/native").previewEntries'],
      [/return (\w+=\w+\|\|\w+\(\d+\)),("string"==typeof \w\.href)&&/, 'return $2&&($1)&&'],
    ],
  ],
  [
    /assert.build.internal.util.comparisons/,
    [
      [/^'use strict';$/m, '$& var hidden = require("unit:core/hidden-state").hiddenState;'],
      [/if \(val1Tag !== val2Tag/, '$& || !innerDeepEqual(hidden(val1), hidden(val2), strict, memos)'],
    ],
  ],
  // Node 20 does not warn of `url.parse`.
  [/unenv.dist.runtime.node.url\.mjs/, [[/urlParseWarned = false/, 'urlParseWarned = true']]],
];

function unitOf(path: string): string {
  return relative(SOURCE, path).replace(/\.ts$/, '');
}

/** npm is one unit, so that it holds each of its libraries once. */
function isUnit(path: string): boolean {
  return !path.endsWith('.d.ts') && (!unitOf(path).startsWith('npm/') || unitOf(path) === 'npm/main');
}

function locate({ path, importer, resolveDir, kind }: OnResolveArgs): OnResolveResult | undefined {
  const outside = (id: string): OnResolveResult => ({ path: id, external: true });
  if (kind === 'entry-point') return undefined;
  if (path.startsWith('unit:')) return outside(path.slice('unit:'.length));
  if (path.startsWith('node:')) return outside(path);
  if (!importer.startsWith(SOURCE)) {
    if (path in REPLACED) return outside(REPLACED[path]);
    return BUILTINS.includes(path) ? outside(`node:${path}`) : undefined;
  }
  const file = resolve(resolveDir, path);
  return path.startsWith('.') && file.startsWith(SOURCE) && isUnit(file) ? outside(unitOf(file)) : undefined;
}

function edited(path: string, edits: readonly Edit[]): OnLoadResult {
  let contents = readFileSync(path, 'utf8');
  for (const [pattern, replacement] of edits) {
    if (!pattern.test(contents)) throw new Error(`${path} no longer matches ${pattern}`);
    contents = contents.replace(pattern, replacement);
  }
  return { contents };
}

const units: Plugin = {
  name: 'units',
  setup(bundler: PluginBuild): void {
    bundler.onResolve({ filter: /./ }, locate);
    for (const [filter, edits] of EDITS)
      bundler.onLoad({ filter }, ({ path }: OnLoadArgs): OnLoadResult => edited(path, edits));
  },
};

export async function writeUnits(folder: string): Promise<void> {
  const { build } = await import('esbuild');
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: filesIn(SOURCE)
      .map((name: string): string => join(SOURCE, name))
      .filter(isUnit),
    outbase: SOURCE,
    outdir: folder,
    bundle: true,
    preserveSymlinks: true,
    format: 'cjs',
    platform: 'neutral',
    mainFields: ['main'],
    target: 'es2023',
    tsconfigRaw: { compilerOptions: { useDefineForClassFields: true } },
    legalComments: 'none',
    logLevel: 'error',
    metafile: true,
    write: false,
    plugins: [units],
  });
  for (const { path, text } of outputFiles) {
    const unit = path.replace(/\.js$/, '');
    const header = unit === join(folder, 'boot') ? 'native' : 'module, exports, require, native';
    // `fs` and `fs/promises` cannot both be paths.
    const flat = join(folder, relative(folder, unit).replaceAll('/', '.'));
    mkdirSync(dirname(flat), { recursive: true });
    writeFileSync(flat, `(function (${header}) {${text}\n})`);
  }
  writeFileSync(join(folder, 'LICENSES'), bundledNotices([metafile]));
}

export const runtimeUnits: OwnFiles = {
  inputs: (): string[] =>
    [SOURCE, HTTP_PARSER, join(ROOT, 'scripts/notices.ts'), import.meta.filename, join(ROOT, 'package-lock.json')].map(
      (path: string): string => contentOf(path),
    ),
  write: (tree: string): Promise<void> => writeUnits(join(tree, 'runtime')),
};

import { appendFileSync, copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type BuildOptions, build, type Metafile, type Plugin } from 'esbuild';
import type { Catalogue } from '../src/platform/types.ts';
import type { PortManifest } from '../src/programs/manifest.ts';
import { loadRecipe } from '../wasm/driver/recipes.ts';
import { withBuilds } from './builds.ts';
import { bundlePreview, previewLoader } from './bundle-preview.ts';
import { bytecodeFile, describeBytecode, writeBytecode } from './bytecode.ts';
import { characterWidths } from './character-widths.ts';
import { completeEntryPoints, LIB } from './entry-points.ts';
import { exporting, generated } from './generated.ts';
import { bundledNotices } from './notices.ts';
import { oneFirstChunk } from './one-first-chunk.ts';
import { onlyKernelLate } from './only-kernel-late.ts';
import {
  builtInModule,
  type Linkage,
  linkedCore,
  linkedEngine,
  locatorOf,
  writeProgramModules,
} from './program-modules.ts';
import { writeSbom } from './sbom.ts';

/** The ports of `hermitsh/core`, which are all that an edge function has. Without tzdata, every zone would silently be UTC. */
const CORE_PORTS = ['bash', 'coreutils', 'tzdata'];
/** The engine is all of the library but its list of programs. */
const ENGINE_ENTRY = `export * from './src/index.ts';
export { default as _builtIn } from 'hermitsh:programs';
export { default as _bytecode } from 'hermitsh:bytecode';
export { withOnly as _withOnly } from './src/api/core.ts';`;

const entryPoints = completeEntryPoints('package.json');
const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const NEVER_BUNDLED = ['hermitsh', 'cloudflare:*', ...Object.keys(manifest.peerDependencies)];

const common: BuildOptions = {
  bundle: true,
  format: 'esm',
  target: 'es2022',
  logLevel: 'warning',
};
/** Less text to parse at start-up, and still with names in stack traces. Node prints the line of an uncaught error. */
const node: BuildOptions = { ...common, platform: 'node', minifyWhitespace: true, minifySyntax: true, lineLimit: 120 };
const web: BuildOptions = {
  ...common,
  platform: 'browser',
  minify: true,
  // Compilers that lower `await using` look for this symbol, which not every browser has yet.
  banner: { js: 'Symbol.asyncDispose ??= Symbol.for("Symbol.asyncDispose");' },
};
/** What is built on the public API may use a few files of src/base, but must throw the engine's own SandboxError. */
const engineErrors: Plugin = {
  name: 'engine-errors',
  setup(bundler): void {
    // Through the core, so that a bundler copies no other programs for the sake of an error class.
    const core = { path: 'hermitsh/core', external: true };
    bundler.onResolve({ filter: /^\.\/errors\.ts$/ }, ({ importer }) =>
      importer.includes('/src/base/') ? core : undefined,
    );
    bundler.onResolve({ filter: /^hermitsh$/ }, ({ importer }) =>
      importer.includes('/src/stores/') ? core : undefined,
    );
  },
};
/** For what is built on the public API. Packages that users do not install are bundled. */
const outer: BuildOptions = {
  ...node,
  external: [...NEVER_BUNDLED, ...Object.keys(manifest.dependencies)],
  splitting: true,
  plugins: [engineErrors],
};
/** For loaders that cannot load an ES module, such as Jest's. So dependencies, which may be such modules, are bundled. */
const commonJs: BuildOptions = {
  format: 'cjs',
  splitting: false,
  outExtension: { '.js': '.cjs' },
  external: NEVER_BUNDLED,
  banner: {
    js: `'use strict';
if (typeof DecompressionStream === 'undefined')
  throw new Error("hermitsh needs Node's globals, which jsdom hides; set Jest's testEnvironment to 'node'");`,
  },
};
/** Next refuses to build code that names this. Where a call is forbidden, it fails with advice. */
const edgeLight: BuildOptions = {
  ...web,
  conditions: ['edge-light'],
  inject: ['src/platform/edge-light-globals.ts'],
  define: { 'WebAssembly.compile': 'globalThis.WebAssembly.compile' },
};

async function builtInPorts(): Promise<PortManifest[]> {
  const built: PortManifest[] = JSON.parse(readFileSync('dist/programs/manifest.json', 'utf8'));
  const recipes = await Promise.all(built.map(({ name }: PortManifest) => loadRecipe(name)));
  return built
    .filter((_: PortManifest, index: number): boolean => !recipes[index].optional)
    .map((port: PortManifest): PortManifest => withBuilds(port, `dist/programs/${port.name}`));
}

/** For the notices. An engine holds all that its worker does, since it can also run without one. */
const bundled: Metafile[] = await bundlePreview(common);

async function bundle(options: BuildOptions): Promise<void> {
  bundled.push((await build({ ...options, metafile: true })).metafile);
}

function bundleEngine(name: string, target: BuildOptions, own: Record<string, string>): Promise<void> {
  const modules = { 'hermitsh:bytecode': exporting({}), ...own, 'hermitsh:preview': previewLoader(name) };
  return bundle({
    ...target,
    stdin: { contents: ENGINE_ENTRY, resolveDir: '.' },
    outdir: 'dist',
    entryNames: name,
    // Beside the entry, since the code finds preview-view.js from there.
    chunkNames: `${name}-[name]-[hash]`,
    plugins: [
      generated(modules),
      ...(target.splitting ? [oneFirstChunk('./src/index.ts')] : []),
      ...(target.plugins ?? []),
    ],
  });
}

async function workerSource(target: BuildOptions): Promise<string> {
  const { outputFiles } = await build({ ...target, entryPoints: ['src/worker/main.ts'], minify: true, write: false });
  return outputFiles[0].text;
}

const inCore = ({ name }: PortManifest): boolean => CORE_PORTS.includes(name);

function catalogueOf(ports: readonly PortManifest[]): Catalogue {
  const commandsOf = ({ programs, links, files }: PortManifest): string[] =>
    Object.keys({ ...programs, ...links, ...files }).flatMap((path) => /^\/usr\/s?bin\/(.*)/.exec(path)?.[1] ?? []);
  return Object.fromEntries(ports.map((port: PortManifest) => [port.name, commandsOf(port)]));
}

function writeCore(name: string, engine: string, ports: readonly PortManifest[], linkage: Linkage): void {
  // Without the descriptions of terminals, bash would edit a long line as on a teletype.
  const terminfo = ports.filter((port: PortManifest): boolean => port.name === 'ncurses');
  const own = [...ports.filter(inCore), ...terminfo.map((port: PortManifest) => ({ ...port, programs: {} }))];
  writeFileSync(`dist/core-${name}`, linkedCore(engine, own, linkage, catalogueOf(ports)));
}

/** Each file of `linked` is the module `engine`, with its programs found in another way. Each has a twin for the core. */
function writeLinked(engine: string, ports: readonly PortManifest[], linked: Record<string, Linkage>): void {
  for (const [name, linkage] of Object.entries(linked)) {
    writeFileSync(`dist/${name}`, linkedEngine(engine, ports, linkage));
    writeCore(name, engine, ports, linkage);
  }
}

async function bundleNode(ports: readonly PortManifest[]): Promise<void> {
  // The brackets tell V8 to compile the function at once, and so to parse it only once.
  const wrapped = { banner: { js: '(function (require) { "use strict";' }, footer: { js: '})' } };
  const source = await workerSource({ ...node, ...wrapped, format: 'cjs' });
  const worker = { 'hermitsh:worker': exporting(source) };
  const file = bytecodeFile(source);
  // Split, so that a new process does not parse a kernel that only its worker will run.
  await bundleEngine('node/engine', { ...node, splitting: true }, { ...worker, 'hermitsh:programs': exporting([]) });
  writeLinked('./node/engine.js', ports, {
    'node.js': 'index.js',
    'node-inline.js': 'inline.js',
    'node-webpack.js': 'webpack.js',
  });
  const linking = `import { _bytecode } from './node/engine.js';
Object.assign(_bytecode, ${describeBytecode(locatorOf(file, 'index.js'))});\n`;
  for (const name of ['dist/node.js', 'dist/core-node.js']) appendFileSync(name, linking);
  writeBytecode(file);
  await bundleEngine(
    'node',
    { ...node, ...commonJs },
    {
      ...worker,
      'hermitsh:programs': builtInModule(ports, 'index.cjs'),
      'hermitsh:bytecode': `export default ${describeBytecode(locatorOf(file, 'index.cjs'))};`,
    },
  );
  writeCore('node.cjs', './node.cjs', ports, 'index.cjs');
}

async function bundleBrowser(ports: readonly PortManifest[]): Promise<void> {
  const worker = await workerSource({ ...web, format: 'iife' });
  writeFileSync('dist/worker.js', worker);
  // A page fetches the kernel as the worker's source. Only `workers: false` needs it as a module too.
  await bundleEngine(
    'browser-engine',
    { ...web, splitting: true, plugins: [onlyKernelLate] },
    {
      'hermitsh:worker': exporting(worker),
      'hermitsh:programs': exporting([]),
    },
  );
  writeLinked('./browser-engine.js', ports, {
    'browser.js': 'index.js',
    'browser-inline.js': 'inline.js',
    'browser-development.js': 'development.js',
  });
}

/** A module that the output imports from `path`, beside itself. */
const beside = (name: string, path: string): Plugin => ({
  name: 'beside',
  setup: (bundler): void => bundler.onResolve({ filter: RegExp(`^${name}$`) }, () => ({ path, external: true })),
});

/** dist/element.js is for a script tag, and its twin for bundlers. Both load the terminal only when they need it. */
async function bundleElements(): Promise<void> {
  const plugins = [beside('hermitsh', './browser.js'), beside('./shell-view.ts', './shell-view.js')];
  await Promise.all([
    bundle({
      // Not minified, since that would drop the comments which tell other bundlers to leave an import alone.
      ...common,
      entryPoints: { element: 'src/element/standalone.ts', 'core-element': 'src/element/index.ts' },
      outdir: 'dist',
      external: ['hermitsh/core'],
      plugins,
    }),
    bundle({
      ...common,
      minify: true,
      entryPoints: ['src/element/shell-view.ts'],
      outdir: 'dist',
      plugins: [generated({ 'hermitsh:character-widths': exporting(await characterWidths()) })],
    }),
  ]);
}

function bundleEdge(
  name: 'workerd' | 'edge-light',
  target: BuildOptions,
  ports: readonly PortManifest[],
): Promise<void> {
  return bundleEngine(name, target, {
    'hermitsh:programs': builtInModule(ports.filter(inCore), `${name}.js`),
    'hermitsh:catalogue': exporting(catalogueOf(ports)),
  });
}

const library: BuildOptions = {
  ...outer,
  entryPoints,
  outbase: 'src',
  outdir: LIB,
  chunkNames: 'chunks/[name]-[hash]',
};

const ports = await builtInPorts();
const oldChunks = readdirSync('dist').flatMap((name: string) =>
  name.startsWith('browser-engine-') ? `dist/${name}` : [],
);
for (const stale of ['dist/cli', 'dist/node', `${LIB}chunks`, ...oldChunks])
  rmSync(stale, { recursive: true, force: true });
for (const port of ports) writeProgramModules('.', { owner: 'hermitsh', folder: `dist/programs/${port.name}` }, port);
copyFileSync('src/platform/program.d.ts', 'dist/programs/package.d.ts');

await Promise.all([
  bundleNode(ports),
  bundleBrowser(ports),
  bundleElements(),
  bundleEdge('workerd', { ...web, conditions: ['workerd'] }, ports),
  bundleEdge('edge-light', edgeLight, ports),
  bundle(library),
  bundle({ ...library, ...commonJs }),
  bundle({ ...outer, entryPoints: { cli: 'src/cli/main.ts' }, outdir: 'dist', chunkNames: 'cli/[name]-[hash]' }),
]);
const notices = bundledNotices(bundled);
writeFileSync('dist/THIRD-PARTY', notices);
writeSbom('.', ports, notices);

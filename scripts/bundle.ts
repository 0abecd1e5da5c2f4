import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type BuildOptions, build, type Metafile, type Plugin } from 'esbuild';
import type { PortManifest } from '../src/programs/manifest.ts';
import { loadRecipe } from '../wasm/driver/recipes.ts';
import { completeEntryPoints, LIB } from './entry-points.ts';
import { bundledNotices } from './notices.ts';
import { builtInModule, type Linkage, linkedCore, writeProgramModules } from './program-modules.ts';
import { writeSbom } from './sbom.ts';

/** The ports that an edge function has without importing them. Without tzdata, every zone would silently be UTC. */
const ALWAYS_ON_EDGE = ['bash', 'coreutils', 'tzdata'];
const CORE_ENTRY = "export * from './src/index.ts'; export { default as _builtIn } from 'hermitsh:programs';";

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
/** What is built on the public API may use a few files of src/base, but must throw the core's own SandboxError. */
const coreErrors: Plugin = {
  name: 'core-errors',
  setup: (bundler): void =>
    bundler.onResolve({ filter: /^\.\/errors\.ts$/ }, ({ importer }) =>
      importer.includes('/src/base/') ? { path: 'hermitsh', external: true } : undefined,
    ),
};
/** For what is built on the public API. Packages that users do not install are bundled. */
const outer: BuildOptions = {
  ...node,
  external: [...NEVER_BUNDLED, ...Object.keys(manifest.dependencies)],
  splitting: true,
  plugins: [coreErrors],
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

async function corePorts(): Promise<PortManifest[]> {
  const built: PortManifest[] = JSON.parse(readFileSync('dist/programs/manifest.json', 'utf8'));
  const recipes = await Promise.all(built.map(({ name }: PortManifest) => loadRecipe(name)));
  return built.filter((_: PortManifest, index: number): boolean => !recipes[index].optional);
}

function generated(modules: Record<string, string>): Plugin {
  return {
    name: 'generated',
    setup(bundler): void {
      bundler.onResolve({ filter: /^hermitsh:/ }, ({ path }) => ({ path, namespace: 'generated' }));
      bundler.onResolve({ filter: /^\.\/programs\//, namespace: 'generated' }, () => ({ external: true }));
      bundler.onLoad({ filter: /./, namespace: 'generated' }, ({ path }) => ({ contents: modules[path] }));
    },
  };
}

const exporting = (value: unknown): string => `export default ${JSON.stringify(value)};`;

const previewFrame = await build({
  ...common,
  entryPoints: ['src/preview/frame/main.ts'],
  format: 'iife',
  minify: true,
  write: false,
  metafile: true,
  logOverride: { 'unsupported-dynamic-import': 'silent' },
});

/** For the notices. A core holds all that its worker does, since it can also run without one. */
const bundled: Metafile[] = [previewFrame.metafile];

async function bundle(options: BuildOptions): Promise<void> {
  bundled.push((await build({ ...options, metafile: true })).metafile);
}

function bundleCore(name: string, target: BuildOptions, own: Record<string, string>): Promise<void> {
  const modules = { ...own, 'hermitsh:preview-frame': exporting(previewFrame.outputFiles[0].text) };
  return bundle({
    ...target,
    stdin: { contents: CORE_ENTRY, resolveDir: '.' },
    outdir: 'dist',
    entryNames: name,
    chunkNames: 'node/[name]-[hash]',
    plugins: [generated(modules)],
  });
}

async function workerSource(target: BuildOptions): Promise<string> {
  const { outputFiles } = await build({
    ...target,
    entryPoints: ['src/worker/main.ts'],
    format: target.platform === 'node' ? 'cjs' : 'iife',
    minify: true,
    write: false,
  });
  return outputFiles[0].text;
}

/** Each file of `linked` is the module `core`, with its programs found in another way. */
function writeLinked(core: string, ports: readonly PortManifest[], linked: Record<string, Linkage>): void {
  for (const [name, linkage] of Object.entries(linked)) writeFileSync(`dist/${name}`, linkedCore(core, ports, linkage));
}

async function bundleNode(ports: readonly PortManifest[]): Promise<void> {
  const worker = { 'hermitsh:worker': exporting(await workerSource(node)) };
  // Split, so that a new process does not parse a kernel that only its worker will run.
  await bundleCore('node/core', { ...node, splitting: true }, { ...worker, 'hermitsh:programs': exporting([]) });
  writeLinked('./node/core.js', ports, {
    'node.js': 'index.js',
    'node-inline.js': 'inline.js',
    'node-webpack.js': 'webpack.js',
  });
  await bundleCore(
    'node',
    { ...node, ...commonJs },
    { ...worker, 'hermitsh:programs': builtInModule(ports, 'index.cjs') },
  );
}

async function bundleBrowser(ports: readonly PortManifest[]): Promise<void> {
  const worker = await workerSource(web);
  writeFileSync('dist/worker.js', worker);
  await bundleCore('browser', web, {
    'hermitsh:worker': exporting(worker),
    'hermitsh:programs': builtInModule(ports, 'index.js'),
  });
  writeLinked('./browser.js', ports, { 'browser-inline.js': 'inline.js', 'browser-development.js': 'development.js' });
}

function bundleEdge(
  name: 'workerd' | 'edge-light',
  target: BuildOptions,
  ports: readonly PortManifest[],
): Promise<void> {
  const always = ports.filter(({ name }: PortManifest): boolean => ALWAYS_ON_EDGE.includes(name));
  const commandsOf = ({ programs, links, files }: PortManifest): string[] =>
    Object.keys({ ...programs, ...links, ...files }).flatMap((path) => /^\/usr\/bin\/(.*)/.exec(path)?.[1] ?? []);
  const catalogue = Object.fromEntries(ports.map((port: PortManifest) => [port.name, commandsOf(port)]));
  return bundleCore(name, target, {
    'hermitsh:programs': builtInModule(always, `${name}.js`),
    'hermitsh:catalogue': exporting(catalogue),
  });
}

const library: BuildOptions = {
  ...outer,
  entryPoints,
  outbase: 'src',
  outdir: LIB,
  chunkNames: 'chunks/[name]-[hash]',
};

const ports = await corePorts();
for (const stale of ['dist/cli', 'dist/node', `${LIB}chunks`]) rmSync(stale, { recursive: true, force: true });
for (const port of ports) writeProgramModules('.', { owner: 'hermitsh', folder: `dist/programs/${port.name}` }, port);
copyFileSync('src/platform/program.d.ts', 'dist/programs/package.d.ts');

await Promise.all([
  bundleNode(ports),
  bundleBrowser(ports),
  bundleEdge('workerd', { ...web, conditions: ['workerd'] }, ports),
  bundleEdge('edge-light', edgeLight, ports),
  bundle(library),
  bundle({ ...library, ...commonJs }),
  bundle({ ...outer, entryPoints: { cli: 'src/cli/main.ts' }, outdir: 'dist', chunkNames: 'cli/[name]-[hash]' }),
]);
const notices = bundledNotices(bundled);
writeFileSync('dist/THIRD-PARTY', notices);
writeSbom('.', ports, notices);

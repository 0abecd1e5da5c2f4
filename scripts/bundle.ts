import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type BuildOptions, build, type Metafile, type Plugin } from 'esbuild';
import type { PortManifest } from '../src/programs/manifest.ts';
import { loadRecipe } from '../wasm/driver/recipes.ts';
import { bundledNotices } from './notices.ts';
import { builtInModule, inlineCore, writeProgramModules } from './program-modules.ts';

/** The ports that an edge function has without importing them. */
const ALWAYS_ON_EDGE = ['bash', 'coreutils'];
const LIB = './dist/lib/';
const CORE_ENTRY = "export * from './src/index.ts'; export { default as _builtIn } from 'hermitsh:programs';";

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));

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
  external: ['hermitsh', 'cloudflare:*', ...Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies })],
  splitting: true,
  plugins: [coreErrors],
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
    chunkNames: `${name}/[name]-[hash]`,
    plugins: [generated(modules)],
  });
}

/** Returns the worker's source. */
async function bundleWithWorker(name: string, target: BuildOptions, ports: readonly PortManifest[]): Promise<string> {
  const { outputFiles } = await build({
    ...target,
    entryPoints: ['src/worker/main.ts'],
    format: target.platform === 'node' ? 'cjs' : 'iife',
    splitting: false,
    minify: true,
    write: false,
  });
  const worker = { 'hermitsh:worker': exporting(outputFiles[0].text) };
  await bundleCore(name, target, { ...worker, 'hermitsh:programs': builtInModule(ports, 'url') });
  writeFileSync(`dist/${name}-inline.js`, inlineCore(`./${name}.js`, ports));
  return outputFiles[0].text;
}

function bundleWorkerd(ports: readonly PortManifest[]): Promise<void> {
  const always = ports.filter(({ name }: PortManifest): boolean => ALWAYS_ON_EDGE.includes(name));
  const commandsOf = ({ programs, links, files }: PortManifest): string[] =>
    Object.keys({ ...programs, ...links, ...files }).flatMap((path) => /^\/usr\/bin\/(.*)/.exec(path)?.[1] ?? []);
  const catalogue = Object.fromEntries(ports.map((port: PortManifest) => [port.name, commandsOf(port)]));
  return bundleCore(
    'workerd',
    { ...web, conditions: ['workerd'] },
    { 'hermitsh:programs': builtInModule(always, 'workerd'), 'hermitsh:catalogue': exporting(catalogue) },
  );
}

/** One line in package.json adds an entry point: "./box": "./dist/lib/adapters/box.js" builds src/adapters/box.ts. */
async function bundleEntryPoints(): Promise<void> {
  const targets = (value: string | object): string[] =>
    typeof value === 'string' ? [value] : Object.values(value).flatMap(targets);
  const entryPoints = [...new Set(targets(manifest.exports))]
    .filter((path: string): boolean => path.startsWith(LIB) && path.endsWith('.js'))
    .map((path: string): string => path.replace(LIB, 'src/').replace(/\.js$/, '.ts'));
  await bundle({ ...outer, entryPoints, outbase: 'src', outdir: LIB, chunkNames: 'chunks/[name]-[hash]' });
}

const ports = await corePorts();
for (const stale of ['dist/cli', 'dist/node', `${LIB}chunks`]) rmSync(stale, { recursive: true, force: true });
for (const port of ports) writeProgramModules(`dist/programs/${port.name}`, port);
copyFileSync('src/platform/program.d.ts', 'dist/programs/package.d.ts');

await Promise.all([
  // Split, so that a new process does not parse a kernel that only its worker will run.
  bundleWithWorker('node', { ...node, splitting: true }, ports),
  bundleWithWorker('browser', web, ports).then((source: string): void => writeFileSync('dist/worker.js', source)),
  bundleWorkerd(ports),
  bundleEntryPoints(),
  bundle({ ...outer, entryPoints: { cli: 'src/cli/main.ts' }, outdir: 'dist', chunkNames: 'cli/[name]-[hash]' }),
]);
writeFileSync('dist/THIRD-PARTY', bundledNotices(bundled));

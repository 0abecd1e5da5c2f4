import { readFileSync } from 'node:fs';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import type { PortManifest } from '../src/abi/manifest.ts';

const TARGETS = {
  node: { platform: 'node' },
  browser: { platform: 'browser' },
} as const satisfies Record<string, BuildOptions>;

const common: BuildOptions = { bundle: true, format: 'esm', target: 'es2022', logLevel: 'warning' };

/** A module that lists the built ports. Each URL is written out, so that bundlers find and copy the file. */
function programsModule(): string {
  const ports: PortManifest[] = JSON.parse(readFileSync('dist/programs/manifest.json', 'utf8'));
  const packages = ports.map((manifest: PortManifest): string => {
    const { name, programs, files, trees } = manifest;
    const names = new Set([
      ...Object.values(programs),
      ...Object.values(files).map(({ asset }) => asset),
      ...Object.values(trees),
    ]);
    const assets = [...names].map(
      (asset: string): string =>
        `${JSON.stringify(asset)}: () => new URL(${JSON.stringify(`./programs/${name}/${asset}`)}, import.meta.url)`,
    );
    return `{ manifest: ${JSON.stringify(manifest)}, assets: { ${assets.join(', ')} } }`;
  });
  return `export default [${packages.join(',\n')}];`;
}

function generated(modules: Record<string, string>): Plugin {
  return {
    name: 'generated',
    setup(bundler): void {
      bundler.onResolve({ filter: /^hermitsh:/ }, ({ path }) => ({ path, namespace: 'generated' }));
      bundler.onLoad({ filter: /./, namespace: 'generated' }, ({ path }) => ({ contents: modules[path] }));
    },
  };
}

async function bundleLibrary(name: string, target: BuildOptions): Promise<void> {
  const worker = await build({
    ...common,
    ...target,
    entryPoints: ['src/scheduler/worker.ts'],
    format: 'iife',
    minifyWhitespace: true,
    write: false,
  });
  const workerModule = `export default ${JSON.stringify(worker.outputFiles?.[0].text)};`;
  await build({
    ...common,
    ...target,
    entryPoints: ['src/index.ts'],
    outfile: `dist/${name}.js`,
    plugins: [generated({ 'hermitsh:worker': workerModule, 'hermitsh:programs': programsModule() })],
  });
}

await Promise.all([
  ...Object.entries(TARGETS).map(([name, target]) => bundleLibrary(name, target)),
  build({
    ...common,
    platform: 'node',
    packages: 'external',
    external: ['hermitsh'],
    entryPoints: { cli: 'src/cli/main.ts' },
    outdir: 'dist',
    splitting: true,
    chunkNames: 'cli/[name]-[hash]',
  }),
]);

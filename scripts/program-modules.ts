import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { PortManifest } from '../src/programs/manifest.ts';

/**
 * How a module refers to a port's files. The export conditions in package.json choose one.
 * - `url`: written out, so that Vite and webpack find and copy each file.
 * - `inline`: for esbuild, which leaves URLs alone but can embed a file.
 * - `workerd`: imported, since wasm cannot be compiled during a request.
 */
export type Linkage = 'url' | 'inline' | 'workerd';

const MODULE_NAMES: Readonly<Record<Linkage, string>> = { url: 'index.js', inline: 'inline.js', workerd: 'workerd.js' };

/** A module that exports a file's bytes. If the file itself were imported late, esbuild would make a getter for each byte. */
const wrapperOf = (file: string): string => `${file}.js`;

function assetsOf({ programs, files, trees }: PortManifest): string[] {
  const data = Object.values(files).map(({ asset }): string => asset);
  return [...new Set([...Object.values(programs), ...data, ...Object.values(trees)])];
}

/** The source of a ProgramPackage for each port, and the imports that they need. */
function describe(
  ports: readonly PortManifest[],
  linkage: Linkage,
  folderOf: (port: PortManifest) => string,
): { imports: string; packages: string[] } {
  const imports: string[] = [];
  const refer = (file: string): string => {
    const path = JSON.stringify(linkage === 'inline' ? wrapperOf(file) : file);
    if (linkage === 'url') return `() => new URL(${path}, import.meta.url)`;
    if (linkage === 'inline') return `async () => (await import(${path})).default`;
    return `asset${imports.push(`import asset${imports.length + 1} from ${path};\n`)}`;
  };
  const packages = ports.map((port: PortManifest): string => {
    const assets = assetsOf(port).map(
      (asset: string): string => `${JSON.stringify(asset)}: ${refer(`${folderOf(port)}/${asset}`)}`,
    );
    return `{ manifest: ${JSON.stringify(port)}, assets: { ${assets.join(', ')} } }`;
  });
  return { imports: imports.join(''), packages };
}

/** A module in dist/ that lists the ports which every sandbox has. */
export function builtInModule(ports: readonly PortManifest[], linkage: Linkage): string {
  const { imports, packages } = describe(ports, linkage, ({ name }: PortManifest): string => `./programs/${name}`);
  return `${imports}export default [${packages.join(',\n')}];`;
}

/** A module in dist/ that is `core` with its programs embedded. A second copy of the core would cost far more. */
export function inlineCore(core: string, ports: readonly PortManifest[]): string {
  return `import { _builtIn } from '${core}';
${ports.map(({ name }: PortManifest, index: number): string => `import port${index} from './programs/${name}/inline.js';`).join('\n')}
export * from '${core}';
Object.assign(_builtIn, [${ports.map((_: PortManifest, index: number): string => `port${index}`)}]);
`;
}

/** Writes index.js, inline.js and workerd.js beside a built port's files. Each exports its ProgramPackage. */
export function writeProgramModules(folder: string, port: PortManifest): void {
  for (const [linkage, name] of Object.entries(MODULE_NAMES)) {
    const { imports, packages } = describe([port], linkage as Linkage, (): string => '.');
    writeFileSync(join(folder, name), `${imports}export default ${packages[0]};\n`);
  }
  for (const asset of assetsOf(port)) {
    const source = `export { default } from ${JSON.stringify(`./${asset}`)} with { type: 'bytes' };\n`;
    writeFileSync(join(folder, wrapperOf(asset)), source);
  }
}

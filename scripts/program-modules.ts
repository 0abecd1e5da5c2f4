import { writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Catalogue } from '../src/platform/types.ts';
import type { PortManifest } from '../src/programs/manifest.ts';

/** Where a module's files are. */
export interface Place {
  /** The npm package that holds the module. */
  readonly owner: string;
  /** The module's folder in that package. */
  readonly folder: string;
}

/** Gives an expression for a file as an `Asset`. `imported` adds a static import, and gives its name. */
type Reference = (file: string, place: Place, imported: (specifier: string) => string) => string;

const quote = JSON.stringify;
const urlOf = (file: string): string => `new URL(${quote(file)}, import.meta.url)`;
/** The file tracer of Next and Vercel misses a URL that is a function's whole body. */
const byUrl = (file: string): string => `() => { return ${urlOf(file)}; }`;

/** A module that exports a file's bytes. If the file itself were imported late, esbuild would make a getter for each byte. */
const wrapperOf = (file: string): string => `${file}.js`;

/** The ways in which a module refers to a port's files, by its name. Export conditions choose one. */
const LINKAGES = {
  /** Written out, so that Vite and webpack find and copy each file. */
  'index.js': byUrl,
  /** For loaders that cannot load an ES module, such as Jest's. */
  'index.cjs': (file) => `() => new URL(${quote(file)}, require('node:url').pathToFileURL(__filename))`,
  /** For esbuild, which leaves URLs alone but can embed a file. */
  'inline.js': (file) => `async () => (await import(${quote(wrapperOf(file))})).default`,
  /** Imported, since wasm cannot be compiled during a request. */
  'workerd.js': (file, _, imported) => imported(file),
  /** The same, as Next spells it. It fetches other files from its own bundle. */
  'edge-light.js': (file, _, imported) => (file.endsWith('.wasm') ? imported(`${file}?module`) : byUrl(file)),
  /** Has webpack copy a program under another ending, as Next leaves `.wasm` out of the files that it deploys. */
  'webpack.js': (file) => byUrl(file.endsWith('.wasm') ? `${file}.bin!=!${file}` : file),
  /** Vite 6 and 7 move the module to a folder `deps` without its files. They can still find its package by name. */
  'development.js': (file, { owner, folder }) =>
    `(url = ${urlOf(file)}) => url.pathname.endsWith(${quote(posix.join('/deps', file))})
      ? new URL(${quote(posix.join(folder, file))}, ${urlOf(`${owner}/package.json`)}) : url`,
} satisfies Record<string, Reference>;

export type Linkage = keyof typeof LINKAGES;

const CORE: Place = { owner: 'hermitsh', folder: 'dist' };

/** The source of a function that gives the URL of a file in dist. */
export const locatorOf = (file: string, linkage: 'index.js' | 'index.cjs'): string => LINKAGES[linkage](file);

function assetsOf({ programs, sideModules, files, trees }: PortManifest): string[] {
  const data = Object.values(files).map(({ asset }): string => asset);
  return [...new Set([...Object.values({ ...programs, ...sideModules }), ...data, ...Object.values(trees)])];
}

/** The source of a ProgramPackage for each port, and the imports that they need. */
function describe(
  ports: readonly PortManifest[],
  linkage: Linkage,
  place: Place,
  folderOf: (port: PortManifest) => string,
): { imports: string; packages: string } {
  const imports: string[] = [];
  const imported = (specifier: string): string =>
    `asset${imports.push(`import asset${imports.length + 1} from ${quote(specifier)};\n`)}`;
  const refer: Reference = LINKAGES[linkage];
  const packages = ports.map((port: PortManifest): string => {
    const assets = assetsOf(port).map(
      (asset: string): string => `${quote(asset)}: ${refer(`${folderOf(port)}/${asset}`, place, imported)}`,
    );
    return `{ manifest: ${quote(port)}, assets: { ${assets.join(', ')} } }`;
  });
  return { imports: imports.join(''), packages: packages.join(',\n') };
}

const inPrograms = ({ name }: PortManifest): string => `./programs/${name}`;

/** A module in dist/ that lists the ports which every sandbox has. */
export function builtInModule(ports: readonly PortManifest[], linkage: Linkage): string {
  const { imports, packages } = describe(ports, linkage, CORE, inPrograms);
  return `${imports}export default [${packages}];`;
}

/** A module in dist/ that is `engine` with its programs linked in some way. A second copy of it would cost far more. */
export function linkedEngine(engine: string, ports: readonly PortManifest[], linkage: Linkage): string {
  const { imports, packages } = describe(ports, linkage, CORE, inPrograms);
  return `${imports}import { _builtIn } from '${engine}';
export * from '${engine}';
Object.assign(_builtIn, [${packages}]);
`;
}

/** The same for `hermitsh/core`, which has only `ports`, and names in `catalogue` what can be imported. */
export function linkedCore(
  engine: string,
  ports: readonly PortManifest[],
  linkage: Linkage,
  catalogue: Catalogue,
): string {
  const { imports, packages } = describe(ports, linkage, CORE, inPrograms);
  const classes = `_withOnly([${packages}], ${quote(catalogue)})`;
  if (linkage.endsWith('.cjs'))
    return `const engine = require('${engine}');\nmodule.exports = { __esModule: true, ...engine, ...engine.${classes} };\n`;
  return `${imports}import { _withOnly } from '${engine}';
export * from '${engine}';
export const { Runtime, Sandbox } = ${classes};
`;
}

/** Writes a module for each linkage beside a built port's files, under `root`. Each exports its ProgramPackage. */
export function writeProgramModules(root: string, place: Place, port: PortManifest): void {
  const write = (name: string, source: string): void => writeFileSync(join(root, place.folder, name), source);
  for (const linkage of Object.keys(LINKAGES) as Linkage[]) {
    const { imports, packages } = describe([port], linkage, place, (): string => '.');
    const exporting = linkage.endsWith('.cjs') ? 'exports.__esModule = true;\nexports.default =' : 'export default';
    write(linkage, `${imports}${exporting} ${packages};\n`);
  }
  for (const asset of assetsOf(port))
    write(wrapperOf(asset), `export { default } from ${quote(`./${asset}`)} with { type: 'bytes' };\n`);
}

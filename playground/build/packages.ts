import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ProgramPackage } from 'hermitsh';

const subfolders = (folder: string): string[] =>
  existsSync(folder) ? readdirSync(folder).map((name: string): string => join(folder, name)) : [];

/** To serve the site is to distribute its programs, so their notices go with it, as a file in the sandbox. */
function licencesPackage(folders: readonly string[]): ProgramPackage {
  const notices = [
    'NOTICE.md',
    'LICENSE',
    'dist/THIRD-PARTY',
    ...folders.flatMap((folder: string): string[] => [join(folder, 'port.json'), join(folder, 'COPYRIGHT')]),
  ];
  const section = (path: string): string => {
    const text = readFileSync(path, 'utf8');
    return `==== ${path}\n\n${path.endsWith('.json') ? JSON.stringify(JSON.parse(text).sources) : text}\n\n`;
  };
  const text = Buffer.from(notices.filter(existsSync).map(section).join(''));
  const files = { '/usr/share/doc/licences.txt': { asset: 'text', mode: 0o644, size: text.length } };
  return { manifest: { name: 'licences', sources: {}, programs: {}, links: {}, files, trees: {} }, assets: { text } };
}

/** hermitsh's own programs, then the optional packages that are installed or have been built here. */
export async function findPackages(): Promise<ProgramPackage[]> {
  const optional = [...subfolders('node_modules/@hermitsh'), ...subfolders('packages')];
  const folders = [...subfolders('dist/programs'), ...optional.map((folder: string): string => join(folder, 'dist'))];
  const modules = folders.map((folder: string): string => join(folder, 'index.js')).filter(existsSync);
  const packages: ProgramPackage[] = await Promise.all(
    modules.map(async (path: string) => (await import(pathToFileURL(path).href)).default),
  );
  const byName = new Map(packages.map((pack: ProgramPackage) => [pack.manifest.name, pack]));
  return [...byName.values(), licencesPackage(folders)];
}

/** A built package gives each asset as a function that returns its file's URL. */
export function readAsset({ assets }: ProgramPackage, name: string): Buffer {
  const asset = assets[name];
  return typeof asset === 'function' ? readFileSync(asset() as URL) : (asset as Buffer);
}

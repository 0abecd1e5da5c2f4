import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ProgramPackage } from 'hermitsh';

const subfolders = (folder: string): string[] =>
  existsSync(folder) ? readdirSync(folder).map((name: string): string => join(folder, name)) : [];

/** hermitsh's own programs, then the optional packages that are installed or have been built here. */
export async function findPackages(): Promise<ProgramPackage[]> {
  const modules = [
    ...subfolders('dist/programs'),
    ...[...subfolders('node_modules/@hermitsh'), ...subfolders('packages')].map((folder) => join(folder, 'dist')),
  ]
    .map((folder: string): string => join(folder, 'index.js'))
    .filter(existsSync);
  const packages: ProgramPackage[] = await Promise.all(
    modules.map(async (path: string) => (await import(pathToFileURL(path).href)).default),
  );
  return [...new Map(packages.map((pack: ProgramPackage) => [pack.manifest.name, pack])).values()];
}

/** In Node, each asset of a package is a function that gives a file's URL. */
export const readAsset = ({ assets }: ProgramPackage, name: string): Buffer =>
  readFileSync((assets[name] as () => URL)());

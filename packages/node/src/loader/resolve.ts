// Node's two algorithms for finding a module's file.

import { basename, dirname, join, resolve } from 'node:path';
import { isBuiltin } from '../core/builtins.ts';
import { nodeError } from '../core/errors.ts';
import { readText, realPath, S_IFDIR, S_IFREG, typeAt } from '../core/io.ts';

interface Package {
  readonly folder: string;
  readonly json: Loose;
}

/** How one kind of request finds files. */
export interface Lookup {
  /** What `require` tries after a name. `import` has none, and takes no folder for its index. */
  readonly extensions?: readonly string[];
  readonly folders: readonly string[];
}

export const conditions: string[] = ['module-sync'];

const LEGACY_EXTENSIONS = ['.js', '.json', '.node'];
const packages = new Map<string, Package>();

function packageAt(folder: string): Package | undefined {
  const path = join(folder, 'package.json');
  if (!packages.has(folder) && typeAt(path) === S_IFREG) {
    try {
      packages.set(folder, { folder, json: JSON.parse(readText(path)) ?? {} });
    } catch (error) {
      throw nodeError('ERR_INVALID_PACKAGE_CONFIG', `Invalid package config ${path}: ${(error as Error).message}`);
    }
  }
  return packages.get(folder);
}

/** The nearest package.json, in this folder or above it. */
export function scopeOf(folder: string): Package | undefined {
  if (basename(folder) === 'node_modules') return undefined;
  return packageAt(folder) ?? (folder === '/' ? undefined : scopeOf(dirname(folder)));
}

export function moduleFolders(from: string): string[] {
  const here = basename(from) === 'node_modules' ? [] : [join(from, 'node_modules')];
  return from === '/' ? here : [...here, ...moduleFolders(dirname(from))];
}

export function isPath(specifier: string): boolean {
  return /^(\/|\.\.?(\/|$))/.test(specifier);
}

function fileAt(path: string, extensions: readonly string[] = []): string | undefined {
  const ending = ['', ...extensions].find((extension: string): boolean => typeAt(path + extension) === S_IFREG);
  return ending === undefined ? undefined : realPath(path + ending);
}

function mainOf(folder: string, extensions: readonly string[]): string | undefined {
  const indexOf = (parent: string): string | undefined =>
    extensions.map((extension: string): string | undefined => fileAt(join(parent, `index${extension}`))).find(Boolean);
  const main = packageAt(folder)?.json.main;
  if (typeof main !== 'string') return indexOf(folder);
  return fileAt(resolve(folder, main), extensions) ?? indexOf(resolve(folder, main)) ?? indexOf(folder);
}

function atPath(from: string, specifier: string, { extensions }: Lookup): string | undefined {
  const path = resolve(from, specifier);
  const file = /(^|\/)\.{0,2}$/.test(specifier) ? undefined : fileAt(path, extensions);
  if (file || typeAt(path) !== S_IFDIR) return file;
  if (extensions) return mainOf(path, extensions);
  throw nodeError('ERR_UNSUPPORTED_DIR_IMPORT', `Directory import '${path}' is not supported resolving ES modules`);
}

function mapped(
  { folder, json }: Package,
  field: 'exports' | 'imports',
  key: string,
  lookup: Lookup,
): string | undefined {
  const maps: typeof import('resolve.exports') = require('resolve.exports');
  const file = join(folder, 'package.json');
  const given = Array.isArray(json[field]) ? { '.': json[field] } : json[field];
  let target: string | undefined;
  try {
    target = maps[field]({ name: '\0', [field]: given }, key, { require: Boolean(lookup.extensions), conditions })?.[0];
  } catch {
    // Reported below, in Node's words.
  }
  if (target === undefined) {
    if (field === 'imports')
      throw nodeError(
        'ERR_PACKAGE_IMPORT_NOT_DEFINED',
        `Package import specifier "${key}" is not defined in package ${file}`,
        TypeError,
      );
    const what = key === '.' ? 'No "exports" main defined' : `Package subpath '${key}' is not defined by "exports"`;
    throw nodeError('ERR_PACKAGE_PATH_NOT_EXPORTED', `${what} in ${file}`);
  }
  if (field === 'imports' && !isPath(target)) return findModule(target, folder, lookup);
  if (!target.startsWith('./') || target.split('/').includes('..')) {
    throw nodeError(
      'ERR_INVALID_PACKAGE_TARGET',
      `Invalid "${field}" target "${target}" in the package config ${file}`,
    );
  }
  return fileAt(join(folder, target));
}

/** Gives a real path, or `node:NAME`, or nothing. */
export function findModule(specifier: string, from: string, lookup: Lookup): string | undefined {
  if (isBuiltin(specifier)) return specifier.startsWith('node:') ? specifier : `node:${specifier}`;
  if (specifier.startsWith('node:'))
    throw nodeError('ERR_UNKNOWN_BUILTIN_MODULE', `No such built-in module: ${specifier}`);
  if (isPath(specifier)) return atPath(from, specifier, lookup);
  const scope = scopeOf(from);
  if (specifier.startsWith('#')) return mapped(scope ?? { folder: from, json: {} }, 'imports', specifier, lookup);
  const [, name, subpath] = /^((?:@[^/]*\/)?[^/]*)(.*)$/s.exec(specifier) as string[];
  if (scope?.json.name === name && scope.json.exports != null) return mapped(scope, 'exports', `.${subpath}`, lookup);
  for (const folder of lookup.folders) {
    if (typeAt(folder) !== S_IFDIR) continue;
    const found = packageAt(join(folder, name));
    if (found?.json.exports != null) return mapped(found, 'exports', `.${subpath}`, lookup);
    const file =
      subpath || lookup.extensions ? atPath(folder, specifier, lookup) : mainOf(join(folder, name), LEGACY_EXTENSIONS);
    if (file) return file;
  }
  return undefined;
}

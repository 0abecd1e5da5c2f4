// ES modules. QuickJS links and runs them; this finds them, and dresses every other kind of module as one.

import { dirname, extname } from 'node:path';
import { nodeError } from '../core/errors.ts';
import { readText } from '../core/io.ts';
import { declaredFormat, detectFormat, Module } from './commonjs.ts';
import { pathOfUrl, urlOfPath } from './file-urls.ts';
import { findModule, isPath, moduleFolders } from './resolve.ts';

const FULFILLED = 1;
const PENDING = 0;

/** Code from the command line or standard input, by URL. */
export const givenSources = new Map<string, string>();
/** The URLs whose source is ours, and that get a `load` in their `import.meta`. */
const wrappers = new Map<string, () => unknown>();

/** A request is a specifier, and after a byte 1 the import's options, if it has any, as JSON. */
export function resolveImport(request: string, parent: string): string {
  const end = request.lastIndexOf('\x01');
  if (end < 0) return findUrl(request, parent);
  const url = findUrl(request.slice(0, end), parent);
  const options = JSON.parse(request.slice(end + 1));
  if (typeof options !== 'object' || options === null)
    throw new TypeError('The second argument of import() must be an object');
  for (const [key, value] of Object.entries(options.with ?? options.assert ?? {})) checkAttribute(url, key, value);
  return url;
}

const isJson = (url: string): boolean => /^data:[^,]*json|^file:[^?#]*\.json($|[?#])/.test(url);

function checkAttribute(url: string, key: string, value: unknown): void {
  const refuse = (code: string, message: string): never => {
    throw nodeError(code, message, TypeError);
  };
  if (typeof value !== 'string') throw new TypeError('Import assertion value must be a string');
  if (key !== 'type')
    refuse('ERR_IMPORT_ATTRIBUTE_UNSUPPORTED', `Import attribute "${key}" with value "${value}" is not supported`);
  if (value !== 'json')
    refuse('ERR_IMPORT_ASSERTION_TYPE_UNSUPPORTED', `Import attribute type "${value}" is unsupported`);
  if (!isJson(url)) refuse('ERR_IMPORT_ASSERTION_TYPE_FAILED', `Module "${url}" is not of type "json"`);
}

function findUrl(specifier: string, parent: string): string {
  if (givenSources.has(specifier) || specifier.startsWith('data:')) return specifier;
  if (/^(?!file:|node:)[a-z][a-z\d+.-]*:/.test(specifier)) {
    throw nodeError(
      'ERR_UNSUPPORTED_ESM_URL_SCHEME',
      `Only URLs with a scheme in: file, data, and node are supported. Received '${specifier}'`,
    );
  }
  const importer = parent.startsWith('file:') ? pathOfUrl(parent) : parent;
  const from = importer.startsWith('/') ? dirname(importer) : process.cwd();
  const isUrl = specifier.startsWith('file:') || isPath(specifier);
  const request = isUrl ? pathOfUrl(specifier) : specifier;
  const found = findModule(request, from, { folders: isUrl ? [] : moduleFolders(from) });
  if (found?.startsWith('node:')) return found;
  if (found) return urlOfPath(found) + (isUrl ? specifier.replace(/^[^?#]*/, '') : '');
  throw nodeError(
    'ERR_MODULE_NOT_FOUND',
    `Cannot find ${isUrl ? 'module' : 'package'} '${request}' imported from ${importer}`,
  );
}

/** The names that Node would find in a CommonJS file without running it. */
function exportedNames(filename: string, seen: Set<string> = new Set()): string[] {
  if (seen.has(filename) || !/\.c?js$|^[^.]*$/.test(filename) || !filename.startsWith('/')) return [];
  seen.add(filename);
  const { parse }: typeof import('cjs-module-lexer') = require('cjs-module-lexer');
  const attempt = <Found>(find: () => Found[]): Found[] => {
    try {
      return find();
    } catch {
      return []; // running the file reports its faults better
    }
  };
  return attempt((): string[] => {
    const { exports, reexports } = parse(readText(filename));
    const options = { paths: [dirname(filename)] };
    const through = (request: string): string[] =>
      attempt((): string[] => exportedNames(Module._resolveFilename(request, undefined, false, options), seen));
    return [...exports, ...reexports.flatMap(through)];
  });
}

function wrapper(url: string, names: readonly string[], load: () => unknown): string {
  wrappers.set(url, load);
  const exported = [...new Set(names)]
    .filter((name: string): boolean => name !== 'default')
    .map(
      (name: string, at: number): string =>
        `const $${at} = all?.[${JSON.stringify(name)}]; export { $${at} as ${JSON.stringify(name)} };`,
    );
  return `const all = import.meta.load(); export default all; ${exported.join('')}`;
}

export function sourceOf(url: string): string {
  if (givenSources.has(url)) return givenSources.get(url) as string;
  if (url.startsWith('node:'))
    return wrapper(url, Object.keys(native.require(url)), (): unknown => native.require(url));
  if (url.startsWith('data:')) {
    const [, header, body] = /^([^,]*),?(.*)$/s.exec(url) as string[];
    const text = header.endsWith(';base64') ? Buffer.from(body, 'base64').toString() : decodeURIComponent(body);
    return isJson(url) ? wrapper(url, [], (): unknown => JSON.parse(text)) : text;
  }
  const filename = pathOfUrl(url);
  const extension = extname(filename);
  const load = (): unknown => Module._load(filename);
  if (extension === '.json') return wrapper(url, [], load);
  if (!['', '.js', '.mjs', '.cjs'].includes(extension)) {
    throw nodeError('ERR_UNKNOWN_FILE_EXTENSION', `Unknown file extension "${extension}" for ${filename}`, TypeError);
  }
  const source = readText(filename);
  const format = declaredFormat(filename) ?? detectFormat(source, filename);
  return format === 'module' ? source : wrapper(url, exportedNames(filename), load);
}

export function fillMeta(meta: object, url: string): void {
  const filename = url.startsWith('file:') ? pathOfUrl(url) : undefined;
  const resolve = (specifier: string): string =>
    isPath(specifier) ? new URL(specifier, url).href : findUrl(specifier, url);
  Object.assign(
    meta,
    filename && { dirname: dirname(filename), filename },
    { resolve, url },
    wrappers.has(url) && { load: wrappers.get(url) },
  );
}

export function requireModule(url: string): unknown {
  const started = native.evaluateModule(url);
  if (!started) throw nodeError('ERR_REQUIRE_CYCLE_MODULE', `Cannot require() ES Module ${pathOfUrl(url)} in a cycle.`);
  const [finished, namespace] = started;
  const state = native.promiseState(finished);
  if (state === PENDING)
    throw nodeError(
      'ERR_REQUIRE_ASYNC_MODULE',
      `require() cannot be used on ${pathOfUrl(url)}, which has a top-level await. Use import() instead.`,
    );
  if (state !== FULFILLED) {
    finished.catch((): void => {});
    throw native.promiseResult(finished);
  }
  if ('module.exports' in namespace) return namespace['module.exports'];
  if (!('default' in namespace) || '__esModule' in namespace) return namespace;
  // Code that was compiled from ES modules looks for this mark before it takes `default`.
  const marked = Object.create(null, {
    __esModule: { value: true, enumerable: true },
    [Symbol.toStringTag]: { value: 'Module' },
  });
  for (const name of Object.keys(namespace))
    Object.defineProperty(marked, name, { get: (): unknown => namespace[name], enumerable: true });
  return marked;
}

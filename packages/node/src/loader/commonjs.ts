import { dirname, extname, resolve } from 'node:path';
import { isBuiltin, loadBuiltin } from '../core/builtins.ts';
import { invalidType, nodeError, unsupported } from '../core/errors.ts';
import { readText } from '../core/io.ts';
import { pathOfUrl, urlOfPath } from './file-urls.ts';
import { findModule, moduleFolders, scopeOf } from './resolve.ts';

type Format = 'module' | 'commonjs';

/** Spares a second look for what has been found from one folder. */
const resolved = new Map<string, string>();
/** The last function that was compiled only to learn its format. */
let compiled: { readonly source: string; readonly filename: string; readonly body: Callback } | undefined;

export function compile(source: string, filename: string): Callback {
  if (compiled?.filename === filename && compiled.source === source) return compiled.body;
  const body = source.startsWith('#!') ? `//${source.slice(2)}` : source;
  return native.runScript(`(function (exports, require, module, __filename, __dirname) {${body}\n})`, filename, 0);
}

/** What a file's name and package say that it is. */
export function declaredFormat(filename: string): Format | undefined {
  if (filename.endsWith('.mjs')) return 'module';
  if (filename.endsWith('.cjs')) return 'commonjs';
  const type = scopeOf(dirname(filename))?.json.type;
  return type === 'module' || type === 'commonjs' ? type : undefined;
}

/** Code is an ES module if it has a module's words, and is not valid as CommonJS. */
export function detectFormat(source: string, filename: string): Format {
  try {
    compiled = { source, filename, body: compile(source, filename) };
    return 'commonjs';
  } catch (error) {
    if (error instanceof SyntaxError && /\b(import|export|await)\b/.test(source)) return 'module';
    throw error;
  }
}

export function makeRequire(module: Module): NodeJS.Require {
  const required = (id: string): unknown => module.require(id);
  const find = (id: string, options?: { paths?: string[] }): string =>
    Module._resolveFilename(id, module, false, options);
  return Object.assign(required, {
    resolve: Object.assign(find, { paths: (id: string): string[] | null => (isBuiltin(id) ? null : module.paths) }),
    main: process.mainModule,
    cache: Module._cache,
    extensions: Module._extensions,
  }) as Loose;
}

/** A module that stands for a place to require from. */
export function moduleAt(filename: string, id: string = filename): Module {
  return Object.assign(new Module(id), { filename, path: dirname(filename), paths: moduleFolders(dirname(filename)) });
}

export function createRequire(from: string | URL): NodeJS.Require {
  const path = `${from}`.startsWith('file:') ? pathOfUrl(`${from}`) : `${from}`;
  if (!path.startsWith('/'))
    throw nodeError(
      'ERR_INVALID_ARG_VALUE',
      `The argument 'filename' must be a file URL or an absolute path. Received '${from}'`,
      TypeError,
    );
  return makeRequire(moduleAt(path.endsWith('/') ? `${path}noop.js` : path));
}

function notFound(request: string, parent?: Module): Error {
  const requireStack: string[] = [];
  for (let module = parent; module; module = module.parent ?? undefined)
    requireStack.push(module.filename ?? module.id);
  const trail = requireStack.length > 0 ? `\nRequire stack:\n- ${requireStack.join('\n- ')}` : '';
  return Object.assign(nodeError('MODULE_NOT_FOUND', `Cannot find module '${request}'${trail}`), { requireStack });
}

function loadScript(module: Module, filename: string): void {
  const source = readText(filename);
  if ((declaredFormat(filename) ?? detectFormat(source, filename)) === 'commonjs') module._compile(source, filename);
  else module.exports = require('./modules.ts').requireModule(urlOfPath(filename));
}

function loadJson(module: Module, filename: string): void {
  try {
    module.exports = JSON.parse(readText(filename));
  } catch (error) {
    (error as Error).message = `${filename}: ${(error as Error).message}`;
    throw error;
  }
}

/** The members with underscores are Node's own, which packages replace to hook into loading. */
export class Module {
  static _cache: Record<string, Module> = Object.create(null);
  static _nodeModulePaths = (from: string): string[] => moduleFolders(resolve(from));
  static _extensions: Record<string, (module: Module, filename: string) => void> = {
    '.js': loadScript,
    '.json': loadJson,
    '.node'(_: Module, filename: string): never {
      throw unsupported(`The native addon ${filename}`);
    },
  };
  static globalPaths: string[] =
    process.env.NODE_PATH?.split(':')
      .filter(Boolean)
      .map((path: string): string => resolve(path)) ?? [];

  path: string;
  exports: Loose = {};
  filename: string | null = null;
  loaded = false;
  children: Module[] = [];
  paths: string[] = [];
  declare parent: Module | null | undefined;

  constructor(
    public id: string = '',
    parent?: Module | null,
  ) {
    this.path = dirname(id);
    Object.defineProperty(this, 'parent', { value: parent, writable: true, configurable: true });
    parent?.children?.push(this);
  }

  static _resolveFilename(request: string, parent?: Module, _isMain?: boolean, options?: { paths?: string[] }): string {
    if (isBuiltin(request)) return request;
    const home = parent?.filename ? dirname(parent.filename) : process.cwd();
    for (const start of options?.paths ?? [home]) {
      const from = start === home ? home : resolve(start);
      const key = `${from}\0${request}`;
      const folders = (): string[] => (options?.paths || !parent?.paths ? moduleFolders(from) : parent.paths);
      const known = resolved.get(key);
      if (known && Module._cache[known]) return known;
      const found = findModule(request, from, {
        extensions: Object.keys(Module._extensions),
        folders: [...folders(), ...Module.globalPaths],
      });
      if (!found) continue;
      resolved.set(key, found);
      return found;
    }
    throw notFound(request, parent);
  }

  static _load(request: string, parent?: Module, isMain?: boolean): unknown {
    const filename = Module._resolveFilename(request, parent, isMain);
    if (Module._cache[filename]) return Module._cache[filename].exports;
    if (isBuiltin(filename)) return loadBuiltin(filename.replace(/^node:/, ''));
    const module = new Module(filename, isMain ? null : parent);
    if (isMain) process.mainModule = Object.assign(module, { id: '.' }) as Loose;
    Module._cache[filename] = module;
    try {
      module.load(filename);
    } finally {
      if (!module.loaded) delete Module._cache[filename];
    }
    return module.exports;
  }

  load(filename: string): void {
    this.filename = filename;
    this.paths = moduleFolders(dirname(filename));
    (Module._extensions[extname(filename)] ?? Module._extensions['.js'])(this, filename);
    this.loaded = true;
  }

  require(id: string): unknown {
    if (typeof id !== 'string' || !id) throw invalidType('id', 'a non-empty string', id);
    return Module._load(id, this, false);
  }

  _compile(source: string, filename: string): unknown {
    const body = compile(source, filename);
    compiled = undefined;
    return body.call(this.exports, this.exports, makeRequire(this), this, filename, dirname(filename));
  }
}

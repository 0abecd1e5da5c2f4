// The ways in which a program is given: as a file, or as text.

import { join, resolve } from 'node:path';
import { BUILTINS } from '../core/builtin-names.ts';
import { readText } from '../core/io.ts';
import { defineLazy } from '../core/lazy.ts';
import { exitIfIdle } from '../core/loop.ts';
import { EVAL } from '../core/native.ts';
import { uncaught } from '../core/tasks.ts';
import { compile, createRequire, declaredFormat, detectFormat, Module, makeRequire, moduleAt } from './commonjs.ts';
import { urlOfPath } from './file-urls.ts';

const UNSETTLED_AWAIT = 13;

const modules = (): typeof import('./modules.ts') => require('./modules.ts');

/** It starts in a promise job, as Node's do, which puts other such jobs before `nextTick` callbacks. */
function runModule(url: string): void {
  exitIfIdle.status = UNSETTLED_AWAIT;
  Promise.resolve()
    .then((): unknown => native.evaluateModule(url)?.[0])
    .finally((): void => {
      exitIfIdle.status = undefined;
    })
    .catch(uncaught);
}

function checkSyntax(source: string, name: string, format: string): void {
  if (format === 'commonjs') {
    compile(source, name);
    return;
  }
  // Compiling a module goes on to load its imports, so each is answered with an empty one.
  native.onResolve = (): string => 'data:,';
  native.runScript(source, name, EVAL.module | EVAL.compileOnly);
}

export function runFile(path: string, onlyCheck: boolean): void {
  process.argv[1] = resolve(path);
  const filename = Module._resolveFilename(process.argv[1], undefined, true);
  const format =
    declaredFormat(filename) ?? (filename.endsWith('.json') ? 'commonjs' : detectFormat(readText(filename), filename));
  if (onlyCheck) checkSyntax(readText(filename), filename, format);
  else if (format === 'module') runModule(urlOfPath(filename));
  else Module._load(filename, undefined, true);
}

function exposeBuiltins(): void {
  for (const name of BUILTINS) {
    if (!name.includes('/') && !(name in globalThis))
      defineLazy(globalThis, name, (): unknown => native.require(`node:${name}`), false);
  }
}

/** Code with no file sees `require`, and each built-in module, as globals. */
export function exposeModules(name: string): void {
  const module = moduleAt(join(process.cwd(), name), name);
  Object.assign(globalThis, {
    module,
    exports: module.exports,
    require: makeRequire(module),
    __filename: name,
    __dirname: '.',
  });
  exposeBuiltins();
}

export function runSource(
  source: string,
  name: string,
  options: { type?: string; print: boolean; check?: boolean },
): void {
  const format = options.type ?? detectFormat(source, name);
  if (options.check) checkSyntax(source, name, format);
  else if (format === 'module') {
    const url = urlOfPath(join(process.cwd(), name));
    modules().givenSources.set(url, source);
    exposeBuiltins();
    runModule(url);
  } else {
    exposeModules(name);
    const value = native.runScript(source, name, 0);
    if (options.print) console.log(value);
  }
}

export function preload(required: readonly string[], imported: readonly string[], then: () => void): void {
  for (const name of required) createRequire(`${process.cwd()}/`)(name);
  const importAll = async (): Promise<void> => {
    for (const name of imported) await native.evaluateModule(modules().resolveImport(name, '[preload]'))?.[0];
  };
  if (imported.length === 0) then();
  else importAll().then((): void => process.nextTick(then), uncaught);
}

import { BUILTINS } from '../core/builtin-names.ts';
import { isBuiltin } from '../core/builtins.ts';
import { createRequire, Module } from '../loader/commonjs.ts';

export default Object.assign(Module, {
  Module,
  createRequire,
  isBuiltin,
  builtinModules: [...BUILTINS].sort(),
  wrap: (source: string): string => `(function (exports, require, module, __filename, __dirname) { ${source}\n});`,
  findSourceMap: (): undefined => undefined,
});

import { lacks, unsupported } from '../core/errors.ts';
import { EVAL } from '../core/native.ts';

type Options = string | { filename?: string; timeout?: number } | undefined;

function nameIn(options: Options): string {
  return (typeof options === 'string' ? options : options?.filename) ?? 'evalmachine.<anonymous>';
}

function runInThisContext(code: string, options?: Options): unknown {
  if (typeof options === 'object' && options?.timeout !== undefined) throw unsupported("vm's option timeout");
  return native.runScript(code, nameIn(options), 0);
}

class Script {
  readonly runInThisContext: (options?: object) => unknown;
  readonly runInContext = lacks('vm.Script.runInContext');
  readonly runInNewContext = lacks('vm.Script.runInNewContext');

  constructor(code: string, options?: Options) {
    native.runScript(code, nameIn(options), EVAL.compileOnly);
    this.runInThisContext = (more?: object): unknown => runInThisContext(code, { ...more, filename: nameIn(options) });
  }
}

export default {
  Script,
  runInThisContext,
  compileFunction: (code: string, parameters: string[] = [], options?: Options): unknown =>
    runInThisContext(`(function (${parameters}) {${code}\n})`, options),
};

import { lacks } from '../core/errors.ts';
import { EVAL } from '../core/native.ts';

type Options = string | { filename?: string } | undefined;

function nameIn(options: Options): string {
  return (typeof options === 'string' ? options : options?.filename) ?? 'evalmachine.<anonymous>';
}

function runInThisContext(code: string, options?: Options): unknown {
  return native.runScript(code, nameIn(options), 0);
}

class Script {
  readonly runInThisContext: () => unknown;
  readonly runInContext = lacks('vm.Script.runInContext');
  readonly runInNewContext = lacks('vm.Script.runInNewContext');

  constructor(code: string, options?: Options) {
    native.runScript(code, nameIn(options), EVAL.compileOnly);
    this.runInThisContext = (): unknown => runInThisContext(code, options);
  }
}

export default {
  Script,
  runInThisContext,
  compileFunction: (code: string, parameters: string[] = [], options?: Options): unknown =>
    runInThisContext(`(function (${parameters}) {${code}\n})`, options),
};

import { platform } from '#platform';
import * as is from '../base/checks.ts';
import type { Catalogue, ProgramPackage } from '../platform/types.ts';
import type { SandboxOptions } from './options.ts';
import { PLATFORM, Runtime } from './runtime.ts';
import { Sandbox } from './sandbox.ts';

/** The classes of `hermitsh/core`. Their sandboxes have only `packages`, even in a program that imports `hermitsh` too. */
export function withOnly(
  packages: readonly ProgramPackage[],
  importable: Catalogue,
): { Runtime: typeof Runtime; Sandbox: typeof Sandbox } {
  class CoreRuntime extends Runtime {
    static override readonly [PLATFORM] = { ...platform, packages, importable };
  }
  let shared: Runtime | undefined;
  const create = async (options: SandboxOptions = {}): Promise<Sandbox> => {
    is.check('the options of Sandbox.create', options, is.object);
    shared ??= new CoreRuntime();
    return Sandbox.create({ ...options, runtime: options.runtime === undefined ? shared : options.runtime });
  };
  return {
    Runtime: CoreRuntime,
    Sandbox: new Proxy(Sandbox, { get: (target, key) => (key === 'create' ? create : Reflect.get(target, key)) }),
  };
}

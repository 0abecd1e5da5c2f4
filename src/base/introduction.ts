/**
 * The key under which a sandbox introduces itself to a tool, which cannot wait for `describe()`. It is registered, since
 * the adapters are bundled with their own copy of this file.
 */
export const INTRODUCTION: unique symbol = Symbol.for('hermitsh.introduction');

export interface Introduction {
  readonly text: string;
  /** The names in the option `env`. */
  readonly variables: readonly string[];
}

/** `cwd` is where the tool starts, if that is not the sandbox's own. */
export const introductionOf = (sandbox: object, cwd?: string): Introduction | undefined =>
  (sandbox as { [INTRODUCTION]?(cwd?: string): Introduction })[INTRODUCTION]?.(cwd);

import { Runtime, Sandbox, type SandboxOptions } from 'hermitsh';
import { afterAll, describe, onTestFinished } from 'vitest';

export type Create = (options?: SandboxOptions) => Promise<Sandbox>;

/** Declares tests twice, with workers and without. `create` makes a sandbox that lasts for one test. */
export function inBothModes(declare: (create: Create, workers: boolean) => void) {
  describe.each([true, false])('with workers: %s', (workers) => {
    const runtime = new Runtime({ workers });
    afterAll(() => runtime.dispose());
    declare(async (options) => {
      const sandbox = await Sandbox.create({ runtime, ...options });
      onTestFinished(() => sandbox.dispose());
      return sandbox;
    }, workers);
  });
}

/** The error that a promise rejects with. */
export const failureOf = (promise: Promise<unknown>) =>
  promise.then(
    (value) => Promise.reject(new Error(`expected a failure, but got ${JSON.stringify(value)}`)),
    (error) => error,
  );

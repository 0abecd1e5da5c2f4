import type { Sandbox, SandboxOptions } from 'hermitsh';
import * as is from '../../base/checks.ts';
import { Assertions, createSandbox, withGuards } from './guards.ts';

export interface ExploreOptions {
  /** How many to try, from zero up, or which. By default 100, or the one that `deterministic.seed` names. */
  seeds?: number | readonly number[];
}

const DEFAULT_SEEDS = 100;

const exploreRules: is.Rules<ExploreOptions> = {
  seeds: [
    'a count above zero, or a list of whole numbers',
    (seeds) =>
      Array.isArray(seeds)
        ? seeds.length > 0 && seeds.every(Number.isSafeInteger)
        : seeds !== Infinity && is.count[1](seeds),
  ],
};

function failureUnder(seed: number, earlier: number, cause: unknown): Error {
  const reason = is.isObject(cause) && 'message' in cause ? cause.message : cause;
  const passed = earlier > 0 ? `, after ${earlier} that passed` : '';
  const message = `it fails with seed ${seed}${passed}; replay that with { seeds: [${seed}] }\n${reason}`;
  return Object.assign(new Error(message, { cause }), { seed });
}

/** Runs `test` in a new sandbox under each of many schedules. It rejects at the first that fails, with that `seed`. */
export async function explore(
  options: SandboxOptions,
  test: (sandbox: Sandbox) => unknown,
  exploring: ExploreOptions = {},
): Promise<void> {
  is.check("the sandbox's options", options, is.object);
  is.check('the test', test, is.callback);
  is.checkOptions('explore', exploring, exploreRules);
  const { deterministic = true } = options;
  if (deterministic !== true)
    is.check('the option deterministic of explore', deterministic, ['true or { seed, epoch }', is.object[1]]);
  const clock = typeof deterministic === 'object' ? deterministic : {};
  const { seeds = clock.seed === undefined ? DEFAULT_SEEDS : [clock.seed] } = exploring;
  let passed = 0;
  for (const seed of typeof seeds === 'number' ? Array(seeds).keys() : seeds) {
    const assertions = new Assertions();
    const sandbox = await createSandbox({ ...withGuards(options, assertions.note), deterministic: { ...clock, seed } });
    try {
      await test(sandbox);
      await sandbox.dispose();
      if (assertions.first) throw assertions.first;
    } catch (error) {
      await sandbox.dispose().catch(() => {});
      throw failureUnder(seed, passed, error);
    }
    passed++;
  }
}

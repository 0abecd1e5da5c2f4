import { Sandbox, type SandboxOptions } from 'hermitsh';
import { test as base, type TestAPI } from 'vitest';

export interface SandboxFixtures {
  /** Fresh for each test that names it, and deterministic unless `sandboxOptions` says otherwise. */
  sandbox: Sandbox;
  /** Replace it with `test.extend` to give the sandbox files, commands or a snapshot. */
  sandboxOptions: SandboxOptions;
}

async function sandbox(
  { sandboxOptions }: Pick<SandboxFixtures, 'sandboxOptions'>,
  use: (sandbox: Sandbox) => Promise<void>,
): Promise<void> {
  const made = await Sandbox.create({ ...sandboxOptions, deterministic: sandboxOptions.deterministic ?? true });
  try {
    await use(made);
  } finally {
    await made.dispose();
  }
}

/**
 * Before vitest 4.1, which added `override`, a fixture stays bound to the first definition of what it depends on, so a
 * later `sandboxOptions` would not reach `sandbox`. There each `extend` declares all the fixtures again, in one go.
 */
function testWith(fixtures: object): TestAPI<SandboxFixtures> {
  const extended = base.extend<SandboxFixtures>({ sandboxOptions: {}, sandbox, ...fixtures });
  if (Reflect.has(extended, 'override')) return extended;
  return Object.assign(extended, { extend: (more: object) => testWith({ ...fixtures, ...more }) });
}

export const test: TestAPI<SandboxFixtures> = testWith({});
export const it: TestAPI<SandboxFixtures> = test;

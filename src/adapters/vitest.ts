import { Sandbox, type SandboxOptions } from 'hermitsh';
import { test as base, type TestAPI } from 'vitest';

export interface SandboxFixtures {
  /** Fresh for each test that names it, and deterministic unless `sandboxOptions` says otherwise. */
  sandbox: Sandbox;
  /** Replace it with `test.extend` to give the sandbox files, commands or a snapshot. */
  sandboxOptions: SandboxOptions;
}

export const test: TestAPI<SandboxFixtures> = base.extend<SandboxFixtures>({
  sandboxOptions: {},
  sandbox: async ({ sandboxOptions }, use): Promise<void> => {
    const sandbox = await Sandbox.create({ ...sandboxOptions, deterministic: sandboxOptions.deterministic ?? true });
    try {
      await use(sandbox);
    } finally {
      await sandbox.dispose();
    }
  },
});

export const it: TestAPI<SandboxFixtures> = test;

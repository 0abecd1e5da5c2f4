import { Terminal } from '@xterm/headless';
import type { Sandbox, SandboxOptions } from 'hermitsh';
import { expect, onTestFinished } from 'vitest';
import type { Create } from '../support/runtimes.ts';
import { screenText } from '../support/screen.ts';

export function kept(sandbox: Sandbox) {
  onTestFinished(() => sandbox.dispose());
  return sandbox;
}

/** Each way to a sandbox that has another's processes. A restored one is its own copy. */
export const COPIES = {
  fork: async (sandbox: Sandbox) => kept(await sandbox.fork({ live: true })),
  snapshot: async (sandbox: Sandbox, create: Create, options: SandboxOptions = {}) =>
    create({
      ...options,
      files: undefined,
      snapshot: await sandbox.snapshot({ live: true, mounts: options.mounts && 'changes' }),
    }),
  async restore(sandbox: Sandbox) {
    await sandbox.restore(await sandbox.checkpoint());
    return sandbox;
  },
};

export const until = (condition: () => unknown) =>
  expect.poll(condition, { timeout: 30_000, interval: 10 }).toBeTruthy();

export const untilAsleep = (sandbox: Sandbox, command: string) =>
  until(async () => (await sandbox.processes()).some(({ argv, state }) => argv[0] === command && state === 'sleeping'));

export const textOf = async (reader) => new Response((await reader).bytes()).text();

export function screen(cols = 80, rows = 24) {
  const terminal = new Terminal({ cols, rows, allowProposedApi: true });
  const text = () => screenText(terminal);
  const shows = (pattern: RegExp) => expect.poll(text, { timeout: 30_000, interval: 10 }).toMatch(pattern);
  return { terminal, text, shows };
}

export const say = async (sandbox: Sandbox, script: string) => (await (await sandbox.session('a')).exec(script)).stdout;

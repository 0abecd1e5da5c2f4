import { readFileSync } from 'node:fs';
import { Sandbox, type SandboxOptions } from 'hermitsh';
import { expect } from 'vitest';
import { onLinux, type Script } from './native.ts';

export { onLinux };

/** Runs a script in a fresh sandbox. As with `onLinux`, output has one character a byte. */
export async function onOurKernel({ script, files, stdin, env }: Script, options: SandboxOptions = {}) {
  await using sandbox = await Sandbox.create({ files, env, ...options });
  const { stdout, stderr, exitCode } = await sandbox.exec(script, { stdin, encoding: 'bytes', timeoutMs: 60_000 });
  return { stdout: Buffer.from(stdout).toString('latin1'), stderr: Buffer.from(stderr).toString('latin1'), exitCode };
}

export async function expectSameAsLinux(given: string | Script, options?: SandboxOptions) {
  const script = typeof given === 'string' ? { script: given } : given;
  expect(await onOurKernel(script, options), script.script).toEqual(onLinux(script));
}

export interface RecordedCase extends Script {
  id: string;
  stdout: string;
  exitCode: number;
}

/** Scripts with what native bash gave for them. */
export function recordedCases(...names: string[]): RecordedCase[] {
  return names.flatMap((name) =>
    readFileSync(new URL(`../cases/${name}.jsonl`, import.meta.url), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  );
}

import { readFileSync } from 'node:fs';
import { Sandbox, type SandboxOptions } from 'hermitsh';
import { expect } from 'vitest';
import { expectSameWhenStopped, runOf } from '../live/stopping.ts';
import { onLinux, type Script } from './native.ts';
import { slipsIn } from './slips.ts';

export { onLinux };

/** Runs a script in a fresh sandbox. As with `onLinux`, output has one character a byte. */
export async function onOurKernel({ script, files, stdin, env, user }: Script, options: SandboxOptions = {}) {
  await using sandbox = await Sandbox.create({ files, env, ...options });
  const { stdout, stderr, exitCode } = await sandbox.exec(script, {
    stdin,
    user,
    encoding: 'bytes',
    timeoutMs: 60_000,
  });
  return { stdout: Buffer.from(stdout).toString('latin1'), stderr: Buffer.from(stderr).toString('latin1'), exitCode };
}

interface Compared extends Script {
  /** Matches each line of complaint that the script is meant to cause. */
  errors?: RegExp;
}

export const failing = (errors: RegExp, script: string): Compared => ({ script, errors });

/** It also has to end alike whether or not it is stopped, and resumed elsewhere. */
export async function expectSameAsLinux(given: string | Compared, options?: SandboxOptions) {
  const script = typeof given === 'string' ? { script: given } : given;
  const native = onLinux(script);
  const slips = slipsIn(native, script.errors);
  if (slips.length > 0)
    throw new Error(`natively, the script does what it did not mean to; mend it, or give errors:\n${slips.join('\n')}`);
  expect(await onOurKernel(script, options), script.script).toEqual(native);
  // A second run would find what the first has left on the host.
  if (Object.values(options?.mounts ?? {}).some(({ writable }) => writable)) return;
  await expectSameWhenStopped(runOf(script, options));
}

export interface RecordedCase extends Script {
  id: string;
  stdout: string;
  exitCode: number;
}

export async function expectAsRecorded(recorded: RecordedCase, options: SandboxOptions) {
  expect(await onOurKernel(recorded, options)).toEqual({ stdout: recorded.stdout, stderr: '', exitCode: 0 });
  await expectSameWhenStopped(runOf(recorded, options));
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

import type { SandboxOptions } from 'hermitsh';
import { UsageError } from './usage.ts';

/** The flags that say what a sandbox is like, for every command that makes one. */
export const SANDBOX_FLAGS = {
  env: { type: 'string', multiple: true },
  'allow-net': { type: 'string', multiple: true },
  deterministic: { type: 'boolean' },
} as const;

export interface SandboxFlags {
  readonly env?: string[];
  readonly 'allow-net'?: string[];
  readonly deterministic?: boolean;
}

function parseVariable(flag: string): [string, string | undefined] {
  const [name, ...value] = flag.split('=');
  if (name === '') throw new UsageError(`--env needs a name, but got '${flag}'`);
  return [name, value.length > 0 ? value.join('=') : process.env[name]];
}

export async function sandboxOptionsFrom({
  env = [],
  'allow-net': allow,
  deterministic,
}: SandboxFlags): Promise<SandboxOptions> {
  return { env: Object.fromEntries(env.map(parseVariable)), network: allow && { allow }, deterministic };
}

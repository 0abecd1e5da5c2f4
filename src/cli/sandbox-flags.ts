import fs from 'node:fs';
import type { MountOptions, SandboxOptions } from 'hermitsh';
import { installedPackages } from './optional-packages.ts';
import { UsageError } from './usage.ts';

/** The flags that say what a sandbox is like, for every command that makes one. */
export const SANDBOX_FLAGS = {
  env: { type: 'string', multiple: true },
  'allow-net': { type: 'string', multiple: true },
  'allow-private': { type: 'boolean' },
  mount: { type: 'string', multiple: true },
  deterministic: { type: 'boolean' },
} as const;

export interface SandboxFlags {
  readonly env?: string[];
  readonly 'allow-net'?: string[];
  readonly 'allow-private'?: boolean;
  readonly mount?: string[];
  readonly deterministic?: boolean;
}

function parseVariable(flag: string): [string, string | undefined] {
  const [name, ...value] = flag.split('=');
  if (name === '') throw new UsageError(`--env needs a name, but got '${flag}'`);
  return [name, value.length > 0 ? value.join('=') : process.env[name]];
}

function parseMount(flag: string): [string, MountOptions] {
  const [, root, path, access] = /^(.+):(\/[^:]*)(?::(rw|ro))?$/s.exec(flag) ?? [];
  if (!path)
    throw new UsageError(`--mount needs HOST:GUEST or HOST:GUEST:rw with an absolute GUEST, but got '${flag}'`);
  return [path, { fs, root, writable: access === 'rw' }];
}

export async function sandboxOptionsFrom({
  env = [],
  'allow-net': allow,
  'allow-private': allowPrivate,
  mount = [],
  deterministic,
}: SandboxFlags): Promise<SandboxOptions> {
  const mounts = Object.fromEntries(mount.map(parseMount));
  if (Object.keys(mounts).length < mount.length) throw new UsageError('--mount names the same GUEST twice');
  return {
    mounts,
    env: Object.fromEntries(env.map(parseVariable)),
    network: allow && { allow, allowPrivate },
    deterministic,
    programs: await installedPackages(),
  };
}

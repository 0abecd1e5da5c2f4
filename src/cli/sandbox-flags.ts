import fs from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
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

/** Also for a path whose end is not there yet. */
export function realPath(path: string): string {
  const whole = resolve(path);
  return fs.existsSync(whole) ? fs.realpathSync(whole) : join(realPath(dirname(whole)), basename(whole));
}

/** A sandbox that could reach where it is stored could read its neighbours, or choose what is mounted next time. */
function hiding(stored: string, [path, mount]: [string, MountOptions]): [string, MountOptions] {
  const inside = relative(realPath(mount.root as string), realPath(stored));
  if (inside === '') throw new UsageError(`${stored} cannot be mounted, since sandboxes are kept there`);
  if (inside.split(sep)[0] === '..' || isAbsolute(inside)) return [path, mount];
  const names = inside.split(sep).map((name) => name.replace(/[\\*?[\] ]/g, '\\$&'));
  return [path, { ...mount, exclude: ['', '.new', '.lock'].map((ending) => `/${names.join('/')}${ending}`) }];
}

/** `stored` is a file or folder that no mount may show. */
export async function sandboxOptionsFrom(
  { env = [], 'allow-net': allow, 'allow-private': allowPrivate, mount = [], deterministic }: SandboxFlags,
  stored?: string,
): Promise<SandboxOptions> {
  const mounts = Object.fromEntries(mount.map(parseMount).map((entry) => (stored ? hiding(stored, entry) : entry)));
  if (Object.keys(mounts).length < mount.length) throw new UsageError('--mount names the same GUEST twice');
  return {
    mounts,
    env: Object.fromEntries(env.map(parseVariable)),
    network: allow && { allow, allowPrivate },
    deterministic,
    programs: await installedPackages(),
  };
}

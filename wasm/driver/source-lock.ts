import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Source } from './recipe.ts';
import { WASM } from './toolchain.ts';

/** One revision of a source package, as Debian's signed index describes it. */
export interface Revision {
  readonly version: string;
  readonly archive: 'debian' | 'debian-security';
  /** Where its files are in that archive. */
  readonly directory: string;
  /** Each file's SHA-256. */
  readonly files: Readonly<Record<string, string>>;
}

export interface LockedRevision extends Revision {
  /** A time at which the archive had it, as the snapshot archive writes times. */
  readonly seen: string;
}

export const LOCK_FILE: string = join(WASM, 'sources.lock.json');
export const UPDATE_COMMAND = 'npm run update:sources';

/** By the name of the source package. */
export const LOCKED: Readonly<Record<string, LockedRevision | undefined>> = JSON.parse(readFileSync(LOCK_FILE, 'utf8'));

/** Whether a revision is of the upstream version that a recipe and its patches are written for. */
export function suits({ version }: Source, revision: Revision): boolean {
  return revision.version.replace(/^\d+:/, '').startsWith(version);
}

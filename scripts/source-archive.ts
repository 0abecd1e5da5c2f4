import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import type { Source } from '../wasm/driver/recipe.ts';
import { LOCKED, type LockedRevision } from '../wasm/driver/source-lock.ts';
import { filesOfSource } from '../wasm/driver/sources.ts';

const TOP = 'hermitsh-sources';
export const SOURCE_ARCHIVE = `${TOP}.tar`;

export const REPEATABLE_TAR = ['--sort=name', '--mtime=2020-01-01Z', '--owner=0', '--group=0', '--numeric-owner'];

const ROOT = join(import.meta.dirname, '..');
/** All that the packages and the playground are built from. Listed, so that nothing private in a checkout is published. */
const OURS = /^(src|wasm|packages|scripts|playground|docs|LICENSE|(NOTICE|README)\.md|(package|tsconfig).*\.json)$/;
const BUILT = ['dist', 'node_modules', '*.tgz'];

/** Writes our source and Debian's packages into one archive in `folder`, and gives its path. */
export async function writeSourceArchive(folder: string, sources: readonly Source[]): Promise<string> {
  const archive = resolve(folder, SOURCE_ARCHIVE);
  const staging = mkdtempSync(join(tmpdir(), `${TOP}-`));
  const add = (path: string, as: string): void => {
    mkdirSync(dirname(join(staging, TOP, as)), { recursive: true });
    symlinkSync(path, join(staging, TOP, as));
  };
  try {
    for (const name of readdirSync(ROOT)) if (OURS.test(name)) add(join(ROOT, name), name);
    for (const source of sources) {
      const { paths } = await filesOfSource(source);
      // Laid out as Debian's snapshot archive is, so that the build can take it for that.
      const { archive: name, seen, directory } = LOCKED[source.debian] as LockedRevision;
      for (const path of paths) add(path, join('debian', name, seen, directory, basename(path)));
    }
    const flags = ['--dereference', ...REPEATABLE_TAR];
    execFileSync('tar', [...flags, ...BUILT.map((name: string): string => `--exclude=${name}`), '-cf', archive, TOP], {
      cwd: staging,
    });
  } finally {
    rmSync(staging, { recursive: true });
  }
  return archive;
}

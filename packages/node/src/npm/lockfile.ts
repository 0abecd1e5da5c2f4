import { existsSync } from 'node:fs';
import { normalize } from 'node:path';
import { nodeError } from '../core/errors.ts';
import { readJson } from './config.ts';
import { complain } from './report.ts';
import type { Entry, Tree } from './tree.ts';

/** npm writes these first, then the other keys in order, and objects after plain values. */
const KEY_ORDER = [
  'name',
  'version',
  'lockfileVersion',
  'resolved',
  'integrity',
  'requires',
  'packages',
  'dependencies',
];

/** A missing file is an empty tree. */
export function readLock(path: string): Tree {
  const { packages } = existsSync(path) ? readJson(path) : { packages: {} };
  if (!packages) complain('warn', `${path} has the format of npm 6, so its versions are chosen again`);
  for (const location of Object.keys(packages ?? {})) {
    if (location && (normalize(location) !== location || /^\/|\/$/.test(location))) {
      throw nodeError(
        'EINVALIDLOCK',
        `${path} places a package at ${JSON.stringify(location)}, which is not a plain relative path`,
      );
    }
  }
  return new Map(Object.entries<Entry>(packages ?? {}));
}

export function lockText({ name, version }: Entry, tree: Iterable<[string, Entry]>): string {
  return require('json-stringify-nice')(
    { name, version, lockfileVersion: 3, requires: true, packages: Object.fromEntries(tree) },
    KEY_ORDER,
    2,
  );
}

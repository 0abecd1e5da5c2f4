import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { PortManifest } from '../src/programs/manifest.ts';

const HASH_CHARACTERS = 16;

/** Adds the hash of each program and side module in `folder`, by which a saved process knows its own build. */
export function withBuilds(port: PortManifest, folder: string): PortManifest {
  const hashOf = (asset: string): string =>
    createHash('sha256')
      .update(readFileSync(`${folder}/${asset}`))
      .digest('base64url')
      .slice(0, HASH_CHARACTERS);
  const assets = [...new Set(Object.values({ ...port.programs, ...port.sideModules }))];
  return {
    ...port,
    builds: Object.fromEntries(assets.map((asset: string): [string, string] => [asset, hashOf(asset)])),
  };
}

// Locks Debian's current revision of the named packages and of any that is not locked yet, or of all.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { currentRevision, machineArchives, withDependencies } from './driver/archives.ts';
import { CACHE } from './driver/cache.ts';
import { requireDebian12 } from './driver/debian.ts';
import { Log, reportFailure } from './driver/log.ts';
import { isCrate } from './driver/packages.ts';
import type { Source } from './driver/recipe.ts';
import { allSources, namedPackages } from './driver/recipes.ts';
import { LOCK_FILE, LOCKED, type LockedRevision } from './driver/source-lock.ts';

/** The snapshot archive answers with its last copy before a time, and copies every few hours. */
const SNAPSHOT_DELAY_MS = 12 * 3600_000;

async function main(names: readonly string[]): Promise<void> {
  requireDebian12();
  const archives = machineArchives();
  const log = new Log('sources', 'update', join(CACHE, 'logs', 'update-sources.log'));
  const named = await namedPackages();
  const crates = (await withDependencies(named.filter(isCrate), archives, log)).filter(isCrate);
  const sources = await allSources([...named.filter((name: string): boolean => !isCrate(name)), ...crates]);
  const unknown = names.filter((name: string): boolean => !sources.some(({ debian }: Source) => debian === name));
  if (unknown.length > 0) throw new Error(`No recipe uses a package named ${unknown.join(' or ')}.`);
  const seen = new Date(Date.now() + SNAPSHOT_DELAY_MS).toISOString().replace(/[-:]|\.\d+/g, '');
  const lock: Record<string, LockedRevision | undefined> = {};
  await log.record(false, async (): Promise<void> => {
    for (const source of sources) {
      const old = LOCKED[source.debian];
      lock[source.debian] = old;
      if (old && names.length > 0 && !names.includes(source.debian)) continue;
      const current = await currentRevision(source, archives, log);
      if (current.version === old?.version) continue;
      lock[source.debian] = { ...current, seen };
      console.error(`${source.debian}: ${old?.version ?? 'none'} -> ${current.version}`);
    }
  });
  writeFileSync(LOCK_FILE, `${JSON.stringify(lock, null, 2)}\n`);
}

await main(process.argv.slice(2)).catch(reportFailure);

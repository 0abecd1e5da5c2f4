import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Archives, fetchSource, machineArchives } from './archives.ts';
import { type Stage, stage } from './cache.ts';
import type { Log } from './log.ts';
import type { Source } from './recipe.ts';
import { LOCKED, type Revision, suits, UPDATE_COMMAND } from './source-lock.ts';

const REVISION = 'revision.json';

export function downloaded(source: Source, archives: () => Archives = machineArchives): Stage {
  const locked = LOCKED[source.debian];
  return stage({
    owner: source.debian,
    step: 'download',
    inputs: [source.version, locked?.files],
    brief: source.isBinary,
    async run(folder: string, log: Log): Promise<void> {
      if (!locked || !suits(source, locked)) {
        throw new Error(
          `${source.isBinary ? 'it' : `version ${source.version}`} is not locked: run ${UPDATE_COMMAND} ${source.debian}`,
        );
      }
      const revision = await fetchSource(source, locked, archives(), folder, log);
      writeFileSync(join(folder, REVISION), JSON.stringify(revision));
    },
  });
}

function revisionOf(download: Stage): Revision {
  return JSON.parse(readFileSync(join(download.path, REVISION), 'utf8'));
}

/** The files of the source package that the build uses, as Debian publishes them. Fetches them if need be. */
export async function filesOfSource(
  source: Source,
  archives?: () => Archives,
): Promise<{ version: string; paths: string[] }> {
  const download = downloaded(source, archives);
  await download.ready();
  const { version, files } = revisionOf(download);
  return { version, paths: Object.keys(files).map((name: string): string => join(download.path, name)) };
}

/** What to tell the user if the cache holds another revision than the locked one. */
export function substitutionNotice(source: Source): string | undefined {
  const download = downloaded(source);
  const locked = LOCKED[source.debian]?.version;
  const used = existsSync(download.path) ? revisionOf(download).version : locked;
  if (used === locked) return undefined;
  return `${source.debian} is built from ${used}, as no archive gave the locked ${locked}. To lock it: ${UPDATE_COMMAND} ${source.debian}`;
}

/** A source package with Debian's patches applied, in `tree` under the stage's path. */
export function sourceStage(source: Source): Stage {
  const download = downloaded(source);
  return stage({
    owner: source.debian,
    step: 'source',
    inputs: download.key,
    needs: [download],
    async run(folder: string, log: Log): Promise<void> {
      const { version, paths } = await filesOfSource(source);
      const description = paths.find((path: string): boolean => path.endsWith('.dsc')) ?? '';
      await log.run(['dpkg-source', '--no-check', '--no-copy', '-x', description, 'tree'], folder);
      // With equal times, make regenerates nothing that Debian's patches touched, such as `configure`.
      await log.shell(['find tree -exec touch -h -d 2020-01-01 {} +'], folder);
      writeFileSync(join(folder, 'version'), version);
    },
  });
}

export function treeOf(source: Stage): string {
  return join(source.path, 'tree');
}

export function versionOf(source: Stage): string {
  return readFileSync(join(source.path, 'version'), 'utf8');
}

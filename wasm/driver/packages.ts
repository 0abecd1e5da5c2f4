/** Debian's binary packages that hold source code: Rust's crates and library, and Python's libraries. */
import { execFileSync } from 'node:child_process';
import { linkSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Stage, stage } from './cache.ts';
import type { Log } from './log.ts';
import type { Source } from './recipe.ts';
import { LOCKED } from './source-lock.ts';
import { downloaded, filesOfSource } from './sources.ts';

const SOURCE_FORMAT = `\${source:Package} \${source:Version}`;

/** One with a plus in its name is empty, and only stands for a crate's feature. */
export const isCrate = (name: string): boolean => /^librust-[^+]+-dev$/.test(name);

export const asSource = (name: string): Source => ({ debian: name, version: '', isBinary: true });

/** Crates need others, so whoever names one gets all that are locked. */
export function withCrates(names: readonly string[]): string[] {
  const crates = names.some(isCrate) ? Object.keys(LOCKED).filter(isCrate) : [];
  return [...new Set([...names.filter((name: string): boolean => !isCrate(name)), ...crates])].sort();
}

/** Has each package as NAME.deb, and its files in the folder NAME. */
export function unpacked(names: readonly string[]): Stage {
  const sources = withCrates(names).map(asSource);
  const downloads = sources.map((source: Source): Stage => downloaded(source));
  return stage({
    owner: 'packages',
    step: 'unpack',
    inputs: downloads.map(({ key }: Stage): string => key),
    needs: downloads,
    async run(folder: string, log: Log): Promise<void> {
      for (const source of sources) {
        const archive = join(folder, `${source.debian}.deb`);
        linkSync((await filesOfSource(source)).paths[0], archive);
        await log.run(['dpkg-deb', '-x', archive, source.debian], folder);
      }
    },
  });
}

/** The sources of the unpacked packages that a file lists, each once, with Debian's account of its licences. */
export function sourcesOfPackages(packages: Stage, list: string): { name: string; version: string; notice: string }[] {
  const found = new Map<string, { name: string; version: string; notice: string }>();
  for (const binary of readFileSync(list, 'utf8').trim().split(/\s+/).sort()) {
    const query = ['-W', `--showformat=${SOURCE_FORMAT}`, join(packages.path, `${binary}.deb`)];
    const [name, version] = execFileSync('dpkg-deb', query, { encoding: 'utf8' }).split(' ');
    const copyright = join(packages.path, binary, 'usr/share/doc', binary, 'copyright');
    found.set(name, { name, version, notice: `==== ${name}: copyright ====\n\n${readFileSync(copyright, 'utf8')}` });
  }
  return [...found.values()];
}

import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE, type Stage, stage, withLock } from './cache.ts';
import type { Log } from './log.ts';
import type { Source } from './recipe.ts';

const DEFAULT_SUITE = 'bookworm';
const KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';

function isInstalled(name: string): boolean {
  return spawnSync('dpkg-query', ['--status', name], { encoding: 'utf8' }).stdout.includes('ok installed');
}

/** Installs the packages that are missing, or says which command would. */
export async function installPackages(names: readonly string[]): Promise<void> {
  await withLock('packages', async (): Promise<void> => {
    const missing = [...new Set(names)].filter((name: string): boolean => !isInstalled(name));
    if (missing.length === 0) return;
    const install = `apt-get install -y --no-install-recommends ${missing.join(' ')}`;
    const script = `apt-get update -qq; DEBIAN_FRONTEND=noninteractive ${install}`;
    console.error(`installing ${missing.join(' ')} ...`);
    const [program = '', ...args] = [...(process.getuid?.() === 0 ? [] : ['sudo']), 'sh', '-c', script];
    if (spawnSync(program, args, { stdio: ['inherit', 2, 2] }).status !== 0) {
      throw new Error(`The build needs Debian packages that it cannot install. As root, run: ${install}`);
    }
  });
}

/** Where this machine's apt gets a release. */
function mirrorOf(release: string): string | undefined {
  const query = ['indextargets', '--no-release-info', '--format', '$(REPO_URI)', `Release: ${release}`];
  return execFileSync('apt-get', query, { encoding: 'utf8' }).split('\n')[0] || undefined;
}

/** With the security archive, if the machine uses one, as its own programs come from there too. */
function sourcesList(suite: string): string {
  const main = process.env.DEBIAN_MIRROR || mirrorOf(DEFAULT_SUITE);
  if (!main) throw new Error(`apt names no mirror for ${DEFAULT_SUITE}: set DEBIAN_MIRROR`);
  const security = mirrorOf(`${suite}-security`);
  return [`${main} ${suite}`, ...(security ? [`${security} ${suite}-security`] : [])]
    .map((archive: string): string => `deb-src [signed-by=${KEYRING}] ${archive} main\n`)
    .join('');
}

const updatedSuites = new Map<string, Promise<void>>();

/** Runs apt-get with lists of its own, which leaves the machine's alone. */
async function aptGet(suite: string, args: readonly string[], cwd: string, log: Log): Promise<void> {
  const state = join(CACHE, 'apt', suite);
  const options = [
    `Dir::Etc::SourceList=${state}/sources.list`,
    'Dir::Etc::SourceParts=-',
    `Dir::State::Lists=${state}/lists`,
    `Dir::Cache=${state}/cache`,
    'Acquire::Retries=3',
  ].flatMap((option: string): string[] => ['-o', option]);
  const run = (rest: readonly string[]): Promise<void> => log.run(['apt-get', ...options, ...rest], cwd, process.env);
  const updated =
    updatedSuites.get(suite) ??
    withLock(`apt-${suite}`, async (): Promise<void> => {
      for (const folder of ['lists/partial', 'cache']) mkdirSync(join(state, folder), { recursive: true });
      writeFileSync(join(state, 'sources.list'), sourcesList(suite));
      await run(['update', '--error-on=any']);
    });
  updatedSuites.set(suite, updated);
  await updated;
  await run(args);
}

/** A source package with Debian's patches applied, in `tree` under the stage's path. */
export function sourceStage({ debian, version, suite = DEFAULT_SUITE }: Source): Stage {
  return stage({
    owner: debian,
    step: 'source',
    inputs: [version, suite],
    async run(folder: string, log: Log): Promise<void> {
      await aptGet(suite, ['source', '--only-source', '--download-only', debian], folder, log);
      const downloads = readdirSync(folder);
      const description = downloads.find((name: string): boolean => name.endsWith('.dsc')) ?? '';
      const found = /^Version: (.*)$/m.exec(readFileSync(join(folder, description), 'utf8'))?.[1] ?? '';
      if (!found.replace(/^\d+:/, '').startsWith(version)) {
        throw new Error(`the recipe pins ${version}, but ${suite} has ${found}`);
      }
      await log.run(['dpkg-source', '--no-check', '--no-copy', '-x', description, 'tree'], folder);
      // With equal times, make regenerates nothing that Debian's patches touched, such as `configure`.
      await log.shell(['find tree -exec touch -h -d 2020-01-01 {} +'], folder);
      for (const name of downloads) rmSync(join(folder, name));
      writeFileSync(join(folder, 'version'), found);
    },
  });
}

export function treeOf(source: Stage): string {
  return join(source.path, 'tree');
}

export function versionOf(source: Stage): string {
  return readFileSync(join(source.path, 'version'), 'utf8');
}

/** Debian's archives, which apt reads for us with its own proxies and checks. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { CACHE, digest, withLock } from './cache.ts';
import type { Log } from './log.ts';
import type { Source } from './recipe.ts';
import { type LockedRevision, type Revision, suits } from './source-lock.ts';

const DEFAULT_SUITE = 'bookworm';
const RETRIES = ['-o', 'Acquire::Retries=3'];

export interface Archives {
  readonly mirrors: Readonly<Partial<Record<Revision['archive'], string>>>;
  /** It keeps every revision that the mirrors have had. */
  readonly snapshots: string;
  /** The keys that sign the mirrors' indexes. */
  readonly keyring: string;
}

const knownMirrors = new Map<string, string>();

/** Where this machine's apt gets a release. It takes apt seconds to say, and a build has hundreds of downloads. */
function mirrorOf(release: string): string | undefined {
  const query = ['indextargets', '--no-release-info', '--format', '$(REPO_URI)', `Release: ${release}`];
  const mirror = knownMirrors.get(release) ?? execFileSync('apt-get', query, { encoding: 'utf8' }).split('\n')[0];
  knownMirrors.set(release, mirror);
  return mirror || undefined;
}

export function machineArchives(): Archives {
  const debian = process.env.DEBIAN_MIRROR || mirrorOf(DEFAULT_SUITE);
  if (!debian) throw new Error(`apt names no mirror for ${DEFAULT_SUITE}: set DEBIAN_MIRROR`);
  return {
    mirrors: { debian, 'debian-security': mirrorOf(`${DEFAULT_SUITE}-security`) },
    snapshots: process.env.DEBIAN_SNAPSHOTS || 'https://snapshot.debian.org/archive',
    keyring: '/usr/share/keyrings/debian-archive-keyring.gpg',
  };
}

const updatedLists = new Map<string, Promise<void>>();

/** Options that give apt fresh lists of one suite, and leave the machine's lists alone. */
async function listsOf(
  kind: 'deb' | 'deb-src',
  suite: string,
  { mirrors, keyring }: Archives,
  log: Log,
  settings: readonly string[] = [],
): Promise<string[]> {
  const list = Object.entries(mirrors)
    .filter(([, mirror]): boolean => Boolean(mirror))
    .map(([name, mirror]): string => `${kind} [signed-by=${keyring}] ${mirror} ${name.replace('debian', suite)} main\n`)
    .join('');
  const name = `${suite}-${digest(list + settings)}`;
  const state = join(CACHE, 'apt', name);
  const options = [
    `Dir::Etc::SourceList=${state}/sources.list`,
    'Dir::Etc::SourceParts=-',
    `Dir::State::Lists=${state}/lists`,
    `Dir::Cache=${state}/cache`,
    ...settings,
  ].flatMap((option: string): string[] => ['-o', option]);
  const updated =
    updatedLists.get(name) ??
    withLock(`apt-${name}`, async (): Promise<void> => {
      for (const folder of ['lists/partial', 'cache']) mkdirSync(join(state, folder), { recursive: true });
      writeFileSync(join(state, 'sources.list'), list);
      await log.run(['apt-get', ...options, ...RETRIES, 'update', '--error-on=any'], state, process.env);
    });
  updatedLists.set(name, updated);
  await updated;
  return options;
}

/** The packages' code is source, so one architecture's serve on every machine. What this one has installed plays no part. */
const AS_ANY_MACHINE = ['APT::Architecture=amd64', 'APT::Architectures=amd64', 'Dir::State::status=/dev/null'];

async function askAboutBinaries(command: readonly string[], archives: Archives, log: Log): Promise<string> {
  const options = await listsOf('deb', DEFAULT_SUITE, archives, log, AS_ANY_MACHINE);
  return execFileSync(command[0], [...options, ...command.slice(1)], {
    encoding: 'utf8',
    stdio: 'pipe',
    maxBuffer: Infinity,
  });
}

/** These binary packages, and all that apt would install with them. */
export async function withDependencies(names: readonly string[], archives: Archives, log: Log): Promise<string[]> {
  const command = ['apt-get', 'install', '--print-uris', '-qq', '--no-install-recommends', ...names];
  return (await askAboutBinaries(command, archives, log)).match(/(?<=' )[^_]+/g) ?? [];
}

/** Puts the files of a binary package for this machine's architecture in a folder, without installing it. */
export async function unpackTool(name: string, folder: string, log: Log): Promise<void> {
  const options = await listsOf('deb', DEFAULT_SUITE, machineArchives(), log);
  await log.run(['apt-get', ...options, ...RETRIES, 'download', name], folder, process.env);
  await log.shell(['dpkg-deb -x *.deb .; rm *.deb'], folder);
}

/** A source package's paragraph lists its files, and a binary one's names just one. */
function revisionIn(paragraph: string): Revision {
  const field = (name: string): string => new RegExp(`^${name}:(.*(\n .*)*)`, 'm').exec(paragraph)?.[1]?.trim() ?? '';
  const directory = field('Directory') || dirname(field('Filename'));
  const sums = (field('Checksums-Sha256') || `${field('SHA256')} 0 ${basename(field('Filename'))}`)
    .split('\n')
    .map((line: string): string[] => line.trim().split(' '));
  return {
    version: field('Version'),
    archive: directory.startsWith('pool/updates/') ? 'debian-security' : 'debian',
    directory,
    files: Object.fromEntries(sums.map(([sum, , name]: string[]): string[] => [name, sum])),
  };
}

/** Each question makes apt parse its lists, so it is asked once for all of them. */
const newestBinaries = new WeakMap<Archives, string>();

async function currentBinary(name: string, archives: Archives, log: Log): Promise<Revision> {
  const all =
    newestBinaries.get(archives) ?? `\n${await askAboutBinaries(['apt-cache', 'dumpavail'], archives, log)}\n`;
  newestBinaries.set(archives, all);
  const start = all.indexOf(`\nPackage: ${name}\n`);
  if (start < 0) throw new Error(`${DEFAULT_SUITE} has no package ${name}`);
  return revisionIn(all.slice(start, all.indexOf('\n\n', start)));
}

/** The newest revision in the source's suite, by the signed indexes. */
export async function currentRevision(source: Source, archives: Archives, log: Log): Promise<Revision> {
  const { debian, version, suite = DEFAULT_SUITE } = source;
  if (source.isBinary) return currentBinary(debian, archives, log);
  const options = await listsOf('deb-src', suite, archives, log);
  const ask = (program: string, ...args: string[]): string =>
    execFileSync(program, [...options, ...args, '--only-source', debian], { encoding: 'utf8', stdio: 'pipe' });
  const description = / (\S+\.dsc) /.exec(ask('apt-get', 'source', '--print-uris', '-qq'))?.[1] ?? '';
  const newest = ask('apt-cache', 'showsrc')
    .split('\n\n')
    .map(revisionIn)
    .find(({ files }: Revision): boolean => description in files);
  if (!newest || !suits(source, newest)) {
    throw new Error(`the recipe is for ${debian} ${version}, but ${suite} has ${newest?.version}`);
  }
  return newest;
}

/** False if the archive lacks a file, or has one with another checksum. */
async function fetchFrom(root: string | undefined, revision: Revision, folder: string, log: Log): Promise<boolean> {
  if (!root) return false;
  const wanted = Object.entries(revision.files).flatMap(([name, sum]: [string, string]): string[] => [
    `${root.replace(/\/$/, '')}/${revision.directory}/${name}`,
    join(folder, name),
    `SHA256:${sum}`,
  ]);
  return log.run(['/usr/lib/apt/apt-helper', ...RETRIES, 'download-file', ...wanted], folder, process.env).then(
    (): boolean => true,
    (): boolean => false,
  );
}

/** Puts a source's files in a folder. Their revision is the locked one, unless no archive has that any more. */
export async function fetchSource(
  source: Source,
  locked: LockedRevision,
  archives: Archives,
  folder: string,
  log: Log,
): Promise<Revision> {
  const snapshot = `${archives.snapshots}/${locked.archive}/${locked.seen}`;
  for (const root of [archives.mirrors[locked.archive], snapshot]) {
    if (await fetchFrom(root, locked, folder, log)) return locked;
  }
  const current = await currentRevision(source, archives, log);
  // Debian never changes a revision, so the same one with other checksums means that the lock or the mirror is wrong.
  if (current.version === locked.version && digest(current.files) !== digest(locked.files)) {
    throw new Error(`${source.debian} ${locked.version} does not have the checksums that are locked`);
  }
  if (await fetchFrom(archives.mirrors[current.archive], current, folder, log)) return current;
  throw new Error(`cannot download ${source.debian} ${current.version}`);
}

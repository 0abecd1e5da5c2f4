/** The build machine, and the packages that it needs. */
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { withLock } from './cache.ts';

const OS_RELEASE = '/etc/os-release';
const BUSY_PAUSE_MS = 1000;

/** The compiler, the tools and the glibc from which tables are made are all Debian 12's. */
export function requireDebian12(
  osRelease: string = existsSync(OS_RELEASE) ? readFileSync(OS_RELEASE, 'utf8') : '',
): void {
  const field = (name: string): string | undefined => new RegExp(`^${name}="?([^"\n]*)`, 'm').exec(osRelease)?.[1];
  if (field('ID') === 'debian' && field('VERSION_ID') === '12') return;
  const system = field('PRETTY_NAME') ?? process.platform;
  throw new Error(`The build needs Debian 12, not ${system}: use the dev container in .devcontainer.`);
}

function isInstalled(name: string): boolean {
  return spawnSync('dpkg-query', ['--status', name], { encoding: 'utf8' }).stdout.includes('ok installed');
}

function queryLines(...args: string[]): string[] {
  return execFileSync('dpkg-query', args, { encoding: 'utf8', maxBuffer: Infinity }).match(/.+/g) ?? [];
}

/** The source, its version and the name of each of these packages, or of every package. */
function sourceRows(...names: string[]): string[][] {
  const format = ['source:Package', 'source:Version', 'Package'].map((field: string): string => `\${${field}}`);
  return queryLines('-Wf', `${format.join(' ')}\n`, ...names).map((row: string): string[] => row.split(' '));
}

/** The sources of the installed packages that a file lists, each once, with Debian's account of its licences. */
export function sourcesOfInstalled(list: string): { name: string; version: string; notice: string }[] {
  const names = readFileSync(list, 'utf8').trim().split(/\s+/);
  const bySource = new Map(sourceRows(...names).map((row: string[]) => [row[0], row] as const));
  return [...bySource.values()].map(([name, version, installed]: string[]) => ({
    name,
    version,
    notice: `==== ${name}: copyright ====\n\n${readFileSync(`/usr/share/doc/${installed}/copyright`, 'utf8')}`,
  }));
}

/** The files of every installed package that is made from this revision of a source. */
export function filesOfInstalled(source: string, version: string): string[] {
  const names = sourceRows()
    .filter(([name, revision]: string[]): boolean => name === source && revision === version)
    .map(([, , installed]: string[]): string => installed);
  if (names.length === 0) throw new Error(`a package was built from ${source} ${version}, which is not installed`);
  return queryLines('-L', ...names).filter((path: string): boolean => existsSync(path) && statSync(path).isFile());
}

/** Runs an apt command, again while another holds its lock. apt's own timeout covers only one of its locks. */
export async function whenAptIsFree([program = '', ...args]: readonly string[]): Promise<boolean> {
  for (let tries = 0; ; tries++) {
    const { status, stderr } = spawnSync(program, args, { stdio: ['inherit', 2, 'pipe'], encoding: 'utf8' });
    const busy = status === 0 ? null : /Could not get lock.*/.exec(stderr ?? '');
    if (!busy) {
      process.stderr.write(stderr ?? '');
      return status === 0;
    }
    if (tries === 0) console.error(`waiting for apt: ${busy[0]}`);
    await setTimeout(BUSY_PAUSE_MS);
  }
}

/** Installs the packages that are missing, or says which command would. */
export async function installPackages(names: readonly string[]): Promise<void> {
  requireDebian12();
  await withLock('packages', async (): Promise<void> => {
    const missing = [...new Set(names)].filter((name: string): boolean => !isInstalled(name));
    if (missing.length === 0) return;
    const asRoot = [...(process.getuid?.() === 0 ? [] : ['sudo']), 'env', 'LC_ALL=C', 'DEBIAN_FRONTEND=noninteractive'];
    const install = ['apt-get', 'install', '-y', '--no-install-recommends', ...missing];
    console.error(`installing ${missing.join(' ')} ...`);
    // An unrelated archive may fail to update, and the lists may do as they are.
    await whenAptIsFree([...asRoot, 'apt-get', 'update', '-qq']);
    if (!(await whenAptIsFree([...asRoot, ...install]))) {
      throw new Error(`The build needs Debian packages that it cannot install. As root, run: ${install.join(' ')}`);
    }
  });
}

/** The build machine, and the packages that it needs. */
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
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

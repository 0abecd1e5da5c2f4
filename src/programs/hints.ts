import { encodeText } from '../base/bytes.ts';
import type { Catalogue, ProgramPackage } from '../platform/types.ts';
import type { PortManifest } from './manifest.ts';

/** After "command not found", a shell prints the rest of the line here that starts with that name and a tab. */
const HINTS_FILE = '/usr/share/hermitsh/hints';

const LOCALES = 'locales';
const COLLATION_FILE = '/usr/lib/locale/en_US.utf8/LC_COLLATE';

/** The commands that come in npm packages of their own. */
export const SEPARATE_PACKAGES: Catalogue = {
  python: 'python python3 python3.11 pip pip3 pip3.11 py.test pytest pytest-3 tomlq xq-python yq'.split(' '),
  sqlite: ['sqlite3'],
  node: ['node', 'nodejs', 'npm', 'npx'],
  perl: `perl perl5.36.0 corelist encguess json_pp piconv pod2html pod2man pod2text pod2usage podchecker prove ptar
    ptardiff ptargrep shasum splain streamzip zipdetails`.split(/\s+/),
  toolbox: 'cpio ex fd fdfind lsof netstat openssl rsync ss tmux vi view vim vimdiff xmllint'.split(' '),
};

function howToAdd(name: string, specifier: string): string {
  const local = name.replace(/-(.)/g, (_: string, letter: string): string => letter.toUpperCase());
  return `import ${local} from '${specifier}' and give Sandbox.create the option programs: { ${local} }`;
}

const pathsOf = ({ programs, links, files }: PortManifest): string[] => [programs, links, files].flatMap(Object.keys);

/** What to do about each command that these packages lack and another has. */
export function hintsFor(packages: readonly ProgramPackage[], importable: Catalogue = {}): Map<string, string> {
  const hints = new Map<string, string>();
  const paths = new Set(packages.flatMap(({ manifest }) => pathsOf(manifest)));
  const add = (commands: readonly string[], advice: string): void => {
    for (const command of commands) {
      if (!paths.has(`/usr/bin/${command}`) && !paths.has(`/usr/sbin/${command}`))
        hints.set(command, `to add ${command}, ${advice}`);
    }
  };
  for (const [name, commands] of Object.entries(importable)) add(commands, howToAdd(name, `hermitsh/programs/${name}`));
  for (const [name, commands] of Object.entries(SEPARATE_PACKAGES))
    add(commands, `install the npm package @hermitsh/${name}, ${howToAdd(name, `@hermitsh/${name}`)}`);
  return hints;
}

export function hintsPackage(hints: ReadonlyMap<string, string>): ProgramPackage {
  const bytes = encodeText([...hints].map(([command, hint]) => `${command}\thermitsh: ${hint}\n`).join(''));
  const files = { [HINTS_FILE]: { asset: 'hints', mode: 0o644, size: bytes.length } };
  return {
    manifest: { name: 'hints', sources: {}, programs: {}, links: {}, files, trees: {} },
    assets: { hints: bytes },
  };
}

/**
 * Where `locales` must be imported and was not, this takes its place. A locale that was missing would silently be `C`,
 * so the locale is there, and the first call that needs its order of text fails.
 */
export function localesStandIn(packages: readonly ProgramPackage[], importable: Catalogue = {}): ProgramPackage[] {
  if (!importable[LOCALES] || packages.some(({ manifest }) => manifest.name === LOCALES)) return [];
  const refuse = (): never => {
    throw new Error(`to order text as en_US.UTF-8 does, ${howToAdd(LOCALES, `hermitsh/programs/${LOCALES}`)}`);
  };
  const files = { [COLLATION_FILE]: { asset: 'LC_COLLATE', mode: 0o644, size: 0 } };
  return [
    {
      manifest: { name: LOCALES, sources: {}, programs: {}, links: {}, files, trees: {} },
      assets: { LC_COLLATE: refuse },
    },
  ];
}

// How npm reads its command line.

import { nodeError } from '../core/errors.ts';

const SHORT: Readonly<Record<string, string>> = {
  B: 'save-bundle',
  C: 'prefix',
  D: 'save-dev',
  E: 'save-exact',
  L: 'location',
  O: 'save-optional',
  P: 'save-prod',
  S: 'save',
  c: 'call',
  d: 'verbose',
  f: 'force',
  g: 'global',
  h: 'help',
  n: 'no',
  q: 'quiet',
  s: 'silent',
  v: 'version',
  w: 'workspace',
  y: 'yes',
  reg: 'registry',
  ws: 'workspaces',
};

/** Most have no effect here, but their values must not be taken for packages. */
const WITH_VALUE =
  `_auth access also audit-level auth-type before ca cache cache-max cache-min cafile call cert cpu depth
  editor fetch-retries fetch-retry-factor fetch-retry-maxtimeout fetch-retry-mintimeout fetch-timeout git globalconfig
  heading https-proxy include init-author-email init-author-name init-author-url init-license init-module init-type
  init-version install-strategy key libc local-address location lockfile-version loglevel logs-dir logs-max maxsockets
  min-release-age node-gyp node-options noproxy omit only os otp package prefix proxy registry replace-registry-host
  save-prefix scope script-shell shell tag umask user-agent userconfig workspace`.split(/\s+/);

const SWITCHES = `audit bin-links color dry-run engine-strict force foreground-scripts fund global help if-present
  ignore-scripts install install-links json legacy-peer-deps no offline optional package-lock package-lock-only
  prefer-dedupe prefer-offline prefer-online production progress quiet save save-bundle save-dev save-exact
  save-optional save-peer save-prod shrinkwrap silent strict-peer-deps strict-ssl timing unicode update-notifier verbose
  version workspaces yes`.split(/\s+/);

const KNOWN = [...WITH_VALUE, ...SWITCHES];

/** `-DE` is two options, and a name may be cut short while it is the only one that starts so. */
function namesOf(key: string, isNpx: boolean): string[] {
  if (isNpx && key === 'p') return ['package'];
  if (KNOWN.includes(key)) return [key];
  if (Object.hasOwn(SHORT, key)) return [SHORT[key]];
  if ([...key].every((letter: string): boolean => letter in SHORT))
    return [...key].map((letter: string): string => SHORT[letter]);
  const longer = key.length > 1 ? KNOWN.filter((name: string): boolean => name.startsWith(key)) : [];
  return longer.length === 1 ? longer : [key];
}

export function parseOptions(args: string[], isNpx: boolean): [words: string[], flags: Map<string, string[]>] {
  const words: string[] = [];
  const flags = new Map<string, string[]>();
  const add = (name: string, value: string): unknown => flags.set(name, [...(flags.get(name) ?? []), value]);
  // What follows npx's command is the command's own.
  while (args.length > 0 && !(isNpx && words.length === 2)) {
    const word = args.shift() as string;
    if (word === '--') break;
    const [, negated, key, value] = /^--?(no-)?([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (!key) {
      words.push(word);
      continue;
    }
    const names = namesOf(key, isNpx);
    const name = names.pop() as string;
    for (const earlier of names) add(earlier, 'true');
    if (!negated && (WITH_VALUE.includes(name) || name.endsWith(':registry'))) add(name, value ?? args.shift() ?? '');
    else if (value !== undefined && !negated) add(name, value);
    else {
      const given =
        value ?? (/^(true|false)$/.test(args[0]) || (name === 'color' && args[0] === 'always') ? args.shift() : 'true');
      add(name, `${(given !== 'false') !== Boolean(negated)}`);
    }
    // Real npm may know it, and take the next word for its value.
    const installs = /^(install|i|add)$/.test(words[0]);
    if (
      installs &&
      !KNOWN.includes(name) &&
      !negated &&
      value === undefined &&
      /^[^-]/.test(args[0] ?? '-') &&
      !name.includes(':')
    )
      throw nodeError('EUSAGE', `The option ${word} is not known, so it is unclear whether "${args[0]}" is a package`);
  }
  return [[...words, ...args], flags];
}

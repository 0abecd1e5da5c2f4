import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { nodeError, unsupported } from '../core/errors.ts';

/** The release of npm whose behaviour is followed. */
export const NPM_VERSION = '11.0.0';

const SHORT: Readonly<Record<string, string>> = {
  D: 'save-dev',
  O: 'save-optional',
  P: 'save-prod',
  E: 'save-exact',
  S: 'save',
  g: 'global',
  w: 'workspace',
  y: 'yes',
  s: 'silent',
  q: 'quiet',
  f: 'force',
  v: 'version',
  h: 'help',
  c: 'call',
  C: 'prefix',
};
const WITH_VALUE = [
  'registry',
  'prefix',
  'omit',
  'include',
  'package',
  'call',
  'loglevel',
  'tag',
  'workspace',
  'cache',
  'depth',
  'script-shell',
  'save-prefix',
  'userconfig',
];
/** To ignore one of these would do something other than what was asked. */
const REFUSED = ['global', 'workspace', 'workspaces', 'offline', 'before', 'install-strategy', 'install-links', 'json'];

export interface Config {
  /** The command, then its operands. */
  readonly words: string[];
  /** The project's folder. */
  readonly root: string;
  /** The settings on the command line, which scripts inherit. */
  readonly flags: ReadonlyMap<string, string[]>;
  get(name: string): string | undefined;
  all(name: string): string[];
  is(name: string): boolean;
}

function parse(args: string[], isNpx: boolean): [words: string[], flags: Map<string, string[]>] {
  const words: string[] = [];
  const flags = new Map<string, string[]>();
  const add = (name: string, value: string): unknown => flags.set(name, [...(flags.get(name) ?? []), value]);
  // What follows npx's command is the command's own.
  while (args.length > 0 && !(isNpx && words.length === 2)) {
    const word = args.shift() as string;
    if (word === '--') break;
    const [, key, value] = /^--?([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    const name = isNpx && key === 'p' ? 'package' : (SHORT[key] ?? key);
    if (!key) words.push(word);
    else if (value !== undefined || WITH_VALUE.includes(name)) add(name, value ?? args.shift() ?? '');
    else add(name.replace(/^no-/, ''), `${!name.startsWith('no-')}`);
  }
  return [[...words, ...args], flags];
}

function settingsIn(path: string): Record<string, Loose> {
  if (!existsSync(path)) return {};
  const text = readFileSync(path, 'utf8').replace(
    /\$\{(\w+)\}/g,
    (whole: string, name: string): string => process.env[name] ?? whole,
  );
  return require('ini').parse(text);
}

function findRoot(folder: string): string | undefined {
  if (existsSync(join(folder, 'package.json')) || existsSync(join(folder, 'node_modules'))) return folder;
  return folder === '/' ? undefined : findRoot(dirname(folder));
}

/** The command line wins over the environment, which wins over the project's .npmrc and then the user's. */
export function readConfig(args: readonly string[], isNpx: boolean): Config {
  const [words, flags] = parse([...args], isNpx);
  const root = resolve(flags.get('prefix')?.at(-1) ?? findRoot(process.cwd()) ?? '.');
  const settings = {
    ...settingsIn(flags.get('userconfig')?.at(-1) ?? join(homedir(), '.npmrc')),
    ...settingsIn(join(root, '.npmrc')),
  };
  for (const [name, value] of Object.entries(process.env)) {
    if (/^npm_config_/i.test(name) && value)
      settings[name.slice('npm_config_'.length).toLowerCase().replaceAll('_', '-')] = value;
  }
  const all = (name: string): string[] =>
    flags.get(name) ?? (Object.hasOwn(settings, name) ? [settings[name]].flat().map(String) : []);
  const get = (name: string): string | undefined => all(name).at(-1);
  const is = (name: string): boolean => (get(name) ?? 'false') !== 'false';
  const refused = REFUSED.find(is);
  if (refused) throw unsupported(`npm's option --${refused}`);
  return { words, root, flags, get, all, is };
}

export function isSilent(config: Config): boolean {
  return config.is('silent') || config.get('loglevel') === 'silent';
}

export function readJson(path: string): Loose {
  const text = readFileSync(path, 'utf8');
  try {
    return JSON.parse(text.replace(/^\ufeff/, ''));
  } catch (error) {
    throw nodeError('EJSONPARSE', `Invalid JSON in ${path}: ${(error as Error).message}`);
  }
}

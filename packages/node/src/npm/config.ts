import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { nodeError, unsupported } from '../core/errors.ts';
import { parseOptions } from './options.ts';

/** The release of npm whose behaviour is followed. */
export const NPM_VERSION = '11.0.0';

/** To ignore one of these would do something other than what was asked. */
const REFUSED = `global workspace workspaces offline before min-release-age install-strategy install-links json
  save-bundle os cpu libc`.split(/\s+/);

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
  const [words, flags] = parseOptions([...args], isNpx);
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
  const refused = get('location') === 'global' ? 'location' : REFUSED.find(is);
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

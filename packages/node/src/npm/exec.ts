import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { type Config, readJson } from './config.ts';
import { complain } from './report.ts';
import { binFolders, quote, runShell } from './scripts.ts';

const MAX_NAME_LENGTH = 200;

/** The folder of an installed package that meets a spec. */
function installedAt(spec: Loose, from: string): string | undefined {
  const folder = binFolders(from)
    .map((bins: string): string => join(bins, '..', spec.name ?? ''))
    .find((path: string): boolean => Boolean(spec.name) && existsSync(join(path, 'package.json')));
  const isMet = (path: string): boolean =>
    spec.rawSpec === '*' ||
    require('semver/functions/satisfies')(readJson(join(path, 'package.json')).version, spec.fetchSpec);
  return folder && isMet(folder) ? folder : undefined;
}

/** A package's only program, or the one with its name. */
function programOf(folder: string): string {
  const { name, bin = {} } = require('npm-normalize-package-bin')(readJson(join(folder, 'package.json')));
  if (new Set(Object.values(bin)).size === 1) return Object.keys(bin)[0];
  if (bin[basename(name)]) return basename(name);
  throw new Error('could not determine executable to run');
}

/** Installs packages in a project of their own, which is kept for the next time. */
async function installAside(config: Config, specs: Loose[]): Promise<string> {
  const words = specs.map((spec: Loose): string => (spec.registry || spec.subSpec ? spec.raw : spec.fetchSpec));
  const root = join(homedir(), '.npm/_npx', encodeURIComponent(words.join(' ')).slice(-MAX_NAME_LENGTH));
  const isThere = (spec: Loose): boolean => Boolean(installedAt(spec, root)?.startsWith(root));
  if (specs.every(isThere)) return root;
  if (config.get('yes') === 'false' || config.is('no') || config.get('install') === 'false')
    throw new Error(`npx canceled due to missing packages and no YES option: ${words}`);
  if (!config.is('yes'))
    complain('warn', `exec The following package was not found and will be installed: ${words.join(', ')}`);
  mkdirSync(root, { recursive: true });
  await require('./install.ts').install({ ...config, root }, { add: words, unannounced: true });
  return root;
}

export async function exec(config: Config, [first, ...args]: string[]): Promise<number> {
  const cwd = process.cwd();
  const bins = binFolders(config.flags.has('prefix') ? config.root : cwd);
  const named = config.all('package');
  let command = first;
  if (first === undefined && !config.get('call')) throw new Error('Usage: npx [--package NAME] COMMAND [ARGUMENTS]');
  const isLocal =
    named.length === 0 &&
    (!first ||
      ['node', 'npm', 'npx'].includes(first) ||
      bins.some((folder: string): boolean => !first.includes('/') && existsSync(join(folder, first))));
  if (!isLocal) {
    const specs = (named.length > 0 ? named : [first]).map((word: string): Loose => require('npm-package-arg')(word));
    const root = specs.every((spec: Loose): unknown => installedAt(spec, cwd))
      ? undefined
      : await installAside(config, specs);
    if (root) bins.unshift(join(root, 'node_modules/.bin'));
    const folder = root
      ? join(root, 'node_modules', Object.keys(readJson(join(root, 'package.json')).dependencies)[0])
      : installedAt(specs[0], cwd);
    if (named.length === 0) command = programOf(folder as string);
  }
  return (await runShell(config, config.get('call') ?? [command, ...args].map(quote).join(' '), { cwd, bins })).status;
}

import { existsSync, readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { basename, join, relative } from 'node:path';
import npa from 'npm-package-arg';
import subset from 'semver/ranges/subset';
import { nodeError, unsupported } from '../core/errors.ts';
import { type Config, readJson } from './config.ts';
import { type Changes, layOut } from './layout.ts';
import { lockText, readLock } from './lockfile.ts';
import { Registry } from './registry.ts';
import { clearProgress, say } from './report.ts';
import { Resolver } from './resolver.ts';
import { runScript } from './scripts.ts';
import { type Found, Sources } from './sources.ts';
import { Transaction } from './transaction.ts';
import { childOf, DEPENDENCY_FIELDS, entryOf, INSTALL_EVENTS, pruneAndMark } from './tree.ts';

const SAVE_FLAGS = {
  'save-dev': 'devDependencies',
  'save-optional': 'optionalDependencies',
  'save-peer': 'peerDependencies',
  'save-prod': 'dependencies',
};

export interface Request {
  readonly add?: readonly string[];
  readonly remove?: readonly string[];
  /** For `npm ci`. */
  readonly clean?: boolean;
  readonly unannounced?: boolean;
}

function forget(json: Loose, name: string, fields: readonly string[] = DEPENDENCY_FIELDS): void {
  for (const field of fields) {
    if (json[field]?.[name] === undefined) continue;
    delete json[field][name];
    if (Object.keys(json[field]).length === 0) delete json[field];
  }
}

/** What package.json gets for a spec: a range from the version that was chosen, unless a narrower one was asked for. */
function specToSave(config: Config, asked: Loose, { entry }: Found): string {
  const wanted = asked.subSpec ?? asked;
  if (!wanted.registry)
    return wanted.type === 'directory' ? `file:${relative(config.root, wanted.fetchSpec)}` : entry.resolved;
  const range = (config.is('save-exact') ? '' : (config.get('save-prefix') ?? '^')) + entry.version;
  const saved = wanted.type === 'range' && !subset(range, wanted.fetchSpec, { loose: true }) ? wanted.fetchSpec : range;
  return asked.subSpec ? `npm:${wanted.name}@${saved}` : saved;
}

async function add(config: Config, resolver: Resolver, json: Loose, word: string): Promise<void> {
  let asked: Loose = npa(word);
  const fieldOf = (name: string): string | undefined =>
    DEPENDENCY_FIELDS.findLast((field: string): boolean => json[field]?.[name] !== undefined);
  if (word === asked.name && fieldOf(word)) asked = npa.resolve(word, json[fieldOf(word) as string][word], config.root);
  const found = await resolver.sources.choose(asked.subSpec ?? asked);
  const name = asked.name ?? npa.resolve(found.name ?? basename(asked.fetchSpec), '*').name;
  const field =
    Object.entries(SAVE_FLAGS).find(([flag]: string[]): boolean => config.is(flag))?.[1] ??
    fieldOf(name) ??
    'dependencies';
  const entries = Object.entries({ ...json[field], [name]: specToSave(config, asked, found) });
  forget(
    json,
    name,
    DEPENDENCY_FIELDS.filter((other: string): boolean => other !== field && other !== 'peerDependencies'),
  );
  json[field] = Object.fromEntries(
    entries.sort(([one]: [string, unknown], [other]: [string, unknown]): number => one.localeCompare(other, 'en')),
  );
  resolver.place(childOf('', name), found);
}

function summary(changes: Changes): string {
  const parts = Object.entries(changes).flatMap(([verb, count]: [string, number]): string[] =>
    count ? [`${verb} ${count} package${count === 1 ? '' : 's'}`] : [],
  );
  const seconds = process.uptime();
  const what = parts.length > 1 ? `${parts.slice(0, -1).join(', ')}, and ${parts.at(-1)}` : (parts[0] ?? 'up to date');
  return `\n${what} in ${seconds < 1 ? `${Math.round(seconds * 1000)}ms` : `${Math.round(seconds)}s`}`;
}

/** Rolls back if `change` fails or a signal comes. */
async function atomically<Result>(
  root: string,
  change: (transaction: Transaction) => Promise<Result>,
): Promise<Result> {
  const transaction = new Transaction(root);
  const interrupt = (signal: NodeJS.Signals): void => process.exit(128 + constants.signals[signal]);
  const rollBack = (): void => {
    clearProgress();
    transaction.rollBack();
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt).on('SIGHUP', interrupt).on('exit', rollBack);
  const result = await change(transaction);
  transaction.commit();
  process.off('SIGINT', interrupt).off('SIGTERM', interrupt).off('SIGHUP', interrupt);
  return result;
}

export async function install(
  config: Config,
  { add: added = [], remove: removed = [], clean = false, unannounced }: Request,
): Promise<void> {
  const { root } = config;
  const manifestPath = join(root, 'package.json');
  const lockPath = join(
    root,
    existsSync(join(root, 'npm-shrinkwrap.json')) ? 'npm-shrinkwrap.json' : 'package-lock.json',
  );
  const isEdit = added.length + removed.length > 0;
  const json = isEdit && !existsSync(manifestPath) ? {} : readJson(manifestPath);
  if (json.workspaces) throw unsupported('The field "workspaces"');
  if (config.is('dry-run')) throw unsupported("npm's option --dry-run");
  if (clean && !existsSync(lockPath))
    throw nodeError('EUSAGE', 'npm ci needs a package-lock.json. Run npm install to make one.');

  const usesLock = clean || config.get('package-lock') !== 'false';
  const tree = readLock(usesLock ? lockPath : join(root, 'node_modules/.package-lock.json'));
  const sources = new Sources(root, new Registry(config));
  const resolver = new Resolver(tree, sources, {
    frozen: clean,
    ignorePeers: config.is('legacy-peer-deps'),
    force: config.is('force'),
    overrides: json.overrides ?? {},
  });
  for (const [location, { link, resolved }] of clean ? [] : [...tree]) {
    if (link && existsSync(join(root, resolved, 'package.json')))
      resolver.place(location, await sources.choose({ type: 'directory', fetchSpec: join(root, resolved) }));
  }
  for (const name of removed) forget(json, name);
  for (const word of added) await add(config, resolver, json, word);
  tree.set('', { name: json.name, ...entryOf(json, true) });
  await resolver.complete();
  pruneAndMark(tree);

  const saves = !clean && config.get('save') !== 'false';
  const onlyLock = config.is('package-lock-only');
  const changes = await atomically(root, async (transaction: Transaction): Promise<Changes> => {
    const done = onlyLock
      ? { added: 0, removed: 0, changed: 0 }
      : await layOut(config, sources, tree, transaction, clean);
    const indent = (existsSync(manifestPath) && /^[ \t]+/m.exec(readFileSync(manifestPath, 'utf8'))?.[0]) || 2;
    if (saves && isEdit) transaction.write(manifestPath, `${JSON.stringify(json, null, indent)}\n`);
    if (saves && usesLock) transaction.write(lockPath, lockText({ name: basename(root), ...json }, tree));
    return done;
  });
  if (!isEdit && !onlyLock && !config.is('ignore-scripts'))
    for (const event of [...INSTALL_EVENTS, 'prepare']) await runScript(config, root, json, event);
  if (unannounced) clearProgress();
  else say(summary(changes));
}

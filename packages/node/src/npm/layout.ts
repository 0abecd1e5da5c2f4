// Makes node_modules match a tree.

import {
  chmodSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { type Config, NPM_VERSION, readJson } from './config.ts';
import { lockText, readLock } from './lockfile.ts';
import { complain, progress } from './report.ts';
import { runScript } from './scripts.ts';
import type { Sources } from './sources.ts';
import { unpack } from './tarball.ts';
import type { Transaction } from './transaction.ts';
import {
  childOf,
  type Edge,
  type Entry,
  entryOf,
  INSTALL_EVENTS,
  isInstalled,
  levelsOf,
  nameAt,
  reachable,
  type Tree,
  targetOf,
} from './tree.ts';

/** npm's record of what is installed. */
const INSTALLED = 'node_modules/.package-lock.json';

export interface Changes {
  readonly added: number;
  readonly removed: number;
  readonly changed: number;
}

function platformRefusal(entry: Entry): Error | undefined {
  try {
    if (entry.os || entry.cpu) require('npm-install-checks').checkPlatform(entry, false, { libc: 'musl' });
    return undefined;
  } catch (error) {
    return error as Error;
  }
}

/** In a mounted project, the host's npm has installed these for the host, and we could not put them back. */
const foreignIn = (tree: Tree, root: string): string[] =>
  [...tree].flatMap(([location, entry]: [string, Entry]): string[] =>
    isInstalled(location) && entry.optional && platformRefusal(entry) && existsSync(join(root, location))
      ? [location]
      : [],
  );

/** The locations to fill, each before those that it needs, leaving out what is omitted or is for another platform. */
function wantedIn(tree: Tree, config: Config): string[] {
  const omitted = new Set([
    ...config.all('omit'),
    ...(config.is('production') || config.get('only')?.startsWith('prod') || process.env.NODE_ENV === 'production'
      ? ['dev']
      : []),
  ]);
  for (const kind of config.all('include')) omitted.delete(kind);
  const follow = (edge: Edge, to: string): boolean => {
    const entry = tree.get(to) as Entry;
    if (
      (['dev', 'optional', 'peer'] as const).some(
        (kind: keyof Edge): boolean => Boolean(edge[kind]) && omitted.has(kind),
      )
    )
      return false;
    try {
      if (config.is('engine-strict')) {
        const checked = { ...entry, _id: `${nameAt(to)}@${entry.version}` };
        require('npm-install-checks').checkEngine(checked, NPM_VERSION, process.version, config.is('force'));
      }
    } catch (error) {
      if (entry.optional) return false;
      throw error;
    }
    const refusal = config.is('force') && !entry.optional ? undefined : platformRefusal(entry);
    if (!refusal || entry.optional) return !refusal;
    throw Object.assign(refusal, {
      message: `${nameAt(to)}@${entry.version} is for ${[entry.os, entry.cpu].flat().filter(Boolean)}, not for linux on ${process.arch}`,
    });
  };
  return [...reachable(tree, follow)].filter(
    (location: string): boolean => isInstalled(location) && !tree.get(location)?.inBundle,
  );
}

/** After a `#!` line that was saved on Windows, the carriage return would be part of the interpreter's name. */
function makeRunnable(program: string): void {
  const bytes = readFileSync(program);
  const end = bytes.indexOf('\n');
  if (/^#!.+\r$/.test(bytes.toString('latin1', 0, Math.max(0, end)))) {
    writeFileSync(`${program}.unix`, Buffer.concat([bytes.subarray(0, end - 1), bytes.subarray(end)]));
    renameSync(`${program}.unix`, program);
  }
  chmodSync(program, 0o755);
}

function linkPrograms(root: string, tree: Tree, wanted: string[], transaction: Transaction): void {
  const made = new Set<string>();
  transaction.remove(join(root, 'node_modules/.bin'));
  for (const location of wanted) {
    const { bin = {} } = entryOf({ name: nameAt(location), bin: tree.get(targetOf(tree, location))?.bin }, false);
    for (const [name, file] of Object.entries<string>(bin)) {
      const link = join(root, childOf(levelsOf(location)[1], '.bin'), name);
      const program = join(root, location, file);
      if (made.has(link) || !existsSync(program)) continue;
      made.add(link);
      makeRunnable(program);
      transaction.replace(link, (): void => symlinkSync(relative(dirname(link), program), link));
    }
  }
}

async function runInstallScripts(config: Config, tree: Tree, fresh: string[], transaction: Transaction): Promise<void> {
  const folderOf = (location: string): string => join(config.root, targetOf(tree, location));
  const scripted = fresh.filter((location: string): boolean => existsSync(join(folderOf(location), 'package.json')));
  for (const location of scripted.reverse()) {
    const json = readJson(join(folderOf(location), 'package.json'));
    try {
      for (const event of INSTALL_EVENTS.filter((each: string): boolean => json.scripts?.[each])) {
        progress(`running ${event} of ${nameAt(location)}`);
        await runScript(config, folderOf(location), json, event, { capture: true });
      }
    } catch (error) {
      if (!tree.get(location)?.optional) throw error;
      complain('warn', `left out the optional ${nameAt(location)}, whose install script failed`);
      transaction.remove(join(config.root, location));
    }
  }
}

/** With `clean`, nothing that is there already is trusted. */
export async function layOut(
  config: Config,
  sources: Sources,
  tree: Tree,
  transaction: Transaction,
  clean: boolean,
): Promise<Changes> {
  const pathOf = (location: string): string => join(config.root, location);
  const entryAt = (location: string): Entry => tree.get(location) as Entry;
  const before: Tree = clean ? new Map() : readLock(pathOf(INSTALLED));
  const wanted = wantedIn(tree, config);
  const isCurrent = (location: string): boolean =>
    ['version', 'resolved', 'integrity'].every(
      (key: string): boolean => before.get(location)?.[key] === entryAt(location)[key],
    ) && existsSync(pathOf(location));
  const fresh = wanted.filter((location: string): boolean => !levelsOf(location).filter(isInstalled).every(isCurrent));
  const foreign = foreignIn(tree, config.root);
  const kept = new Set([...wanted, ...foreign]);
  const stale = [...before].flatMap(([location, { inBundle }]: [string, Entry]): string[] =>
    isInstalled(location) && !inBundle && !kept.has(location) ? [location] : [],
  );

  // Everything is fetched and unpacked before anything is touched.
  const staged = new Map(fresh.map((location: string): [string, string] => [location, transaction.freshPath()]));
  await Promise.all(
    [...staged].map(async ([location, path]: [string, string]): Promise<void> => {
      const entry = entryAt(location);
      if (entry.link) symlinkSync(relative(dirname(pathOf(location)), pathOf(entry.resolved)), path);
      else unpack(await sources.contents(location, entry), path);
      if (entry.deprecated) complain('warn', `deprecated ${nameAt(location)}@${entry.version}: ${entry.deprecated}`);
    }),
  );
  const leftovers = clean
    ? readdirSync(pathOf('node_modules')).filter((name: string): boolean => !name.startsWith('.'))
    : [];
  const removed = [...stale, ...leftovers.map((name: string): string => childOf('', name))];
  for (const location of foreign) {
    if (![...removed, ...fresh].some((other: string): boolean => `${location}/`.startsWith(`${other}/`))) continue;
    staged.set(location, transaction.freshPath());
    cpSync(pathOf(location), staged.get(location) as string, { recursive: true, verbatimSymlinks: true });
  }
  for (const location of removed) transaction.remove(pathOf(location));
  for (const location of [...staged.keys()].sort())
    transaction.replace(pathOf(location), (path: string): void => renameSync(staged.get(location) as string, path));
  linkPrograms(config.root, tree, wanted, transaction);
  if (!config.is('ignore-scripts')) await runInstallScripts(config, tree, fresh, transaction);
  transaction.write(
    pathOf(INSTALLED),
    lockText(
      entryAt(''),
      wanted.map((location: string): [string, Entry] => [location, entryAt(location)]),
    ),
  );

  const changed = fresh.filter((location: string): boolean => before.has(location)).length;
  return { added: fresh.length - changed, removed: stale.length, changed };
}

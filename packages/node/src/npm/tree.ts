// A tree of packages in the form that package-lock.json has: each location with its entry. The project's is ''.

import { nodeError } from '../core/errors.ts';

export type Entry = Record<string, Loose>;
export type Tree = Map<string, Entry>;

export interface Edge {
  readonly name: string;
  readonly spec: string;
  readonly dev: boolean;
  readonly peer: boolean;
  readonly optional: boolean;
}

/** A later one overrides an earlier one that has the same name. */
export const DEPENDENCY_FIELDS = ['peerDependencies', 'dependencies', 'optionalDependencies', 'devDependencies'];
const COPIED = [
  'version',
  'license',
  'engines',
  'os',
  'cpu',
  'libc',
  'deprecated',
  'funding',
  'hasInstallScript',
  'peerDependenciesMeta',
];
const NAME = /^(@[^/.][^/]*\/)?[^/.@][^/]*$/;

export const INSTALL_EVENTS = ['preinstall', 'install', 'postinstall'];

/** Whether it is in one of the project's node_modules, and not a folder that a link leads to. */
export function isInstalled(location: string): boolean {
  return !location.startsWith('../') && /(^|\/)node_modules\//.test(location);
}

export function nameAt(location: string): string {
  return location.replace(/^(.*\/)?node_modules\//, '');
}

export function childOf(location: string, name: string): string {
  return `${location && `${location}/`}node_modules/${name}`;
}

/** The places whose node_modules a package sees, from its own to the project's. */
export function levelsOf(location: string): string[] {
  if (location === '') return [''];
  return [
    location,
    ...levelsOf(isInstalled(location) ? location.slice(0, Math.max(0, location.lastIndexOf('node_modules/') - 1)) : ''),
  ];
}

export function find(tree: Tree, from: string, name: string): string | undefined {
  return levelsOf(from)
    .map((level: string): string => childOf(level, name))
    .find((location: string): boolean => tree.has(location));
}

/** The entry that holds the facts, which for a link is its target's. */
export function targetOf(tree: Tree, location: string): string {
  const entry = tree.get(location) as Entry;
  return entry.link ? entry.resolved : location;
}

export function entryOf(json: Loose, isLocal: boolean): Entry {
  const { bin } = json.bin ? require('npm-normalize-package-bin')({ name: json.name, bin: json.bin }) : json;
  const fields = [
    ...COPIED,
    ...DEPENDENCY_FIELDS.filter((field: string): boolean => isLocal || field !== 'devDependencies'),
  ];
  const bundled = json.bundleDependencies ?? json.bundledDependencies;
  const entry: Entry = {
    ...Object.fromEntries(fields.map((field: string): unknown[] => [field, json[field]])),
    bin,
    bundleDependencies: bundled === true ? Object.keys(json.dependencies ?? {}) : bundled,
  };
  entry.hasInstallScript ||= INSTALL_EVENTS.some((event: string): boolean => Boolean(json.scripts?.[event]));
  entry.dependencies = Object.fromEntries(
    Object.entries(entry.dependencies ?? {}).filter(
      ([name]: [string, unknown]): boolean => !json.optionalDependencies?.[name],
    ),
  );
  const isWorthKeeping = ([, value]: [string, unknown]): boolean =>
    Boolean(value) && (typeof value !== 'object' || Object.keys(value as object).length > 0);
  return Object.fromEntries(Object.entries(entry).filter(isWorthKeeping));
}

/** What a package needs. What it bundles comes in its tarball, and a folder outside the project looks after itself. */
export function edgesOf(location: string, entry: Entry): Edge[] {
  const edges = new Map<string, Edge>();
  for (const field of location.startsWith('../') ? [] : DEPENDENCY_FIELDS) {
    if (field === 'devDependencies' && isInstalled(location)) continue;
    for (const [name, spec] of Object.entries<string>(entry[field] ?? {})) {
      if (!NAME.test(name))
        throw nodeError('EINVALIDPACKAGENAME', `Invalid package name "${name}" in ${location || 'package.json'}`);
      const peer = field === 'peerDependencies';
      const optional = peer ? Boolean(entry.peerDependenciesMeta?.[name]?.optional) : field === 'optionalDependencies';
      const dev = field === 'devDependencies' && !entry.dependencies?.[name];
      if (!(isInstalled(location) && entry.bundleDependencies?.includes(name)))
        edges.set(name, { name, spec, peer, optional, dev });
    }
  }
  return [...edges.values()].sort((one: Edge, other: Edge): number => (one.name < other.name ? -1 : 1));
}

/** The locations that the project reaches by the edges that `follow` accepts. */
export function reachable(tree: Tree, follow: (edge: Edge, to: string) => boolean): Set<string> {
  const reached = new Set(['']);
  for (const location of reached) {
    const entry = tree.get(location) as Entry;
    if (entry.link && tree.has(entry.resolved)) reached.add(entry.resolved);
    for (const edge of edgesOf(location, entry)) {
      const to = find(tree, location, edge.name);
      if (to && !(edge.peer && edge.optional) && follow(edge, to)) reached.add(to);
    }
    for (const inner of entry.bundleDependencies ? tree.keys() : [])
      if (tree.get(inner)?.inBundle && inner.startsWith(`${location}/`)) reached.add(inner);
  }
  return reached;
}

/** Drops what nothing needs, and marks what only development, an optional dependency or a peer needs. */
export function pruneAndMark(tree: Tree): void {
  const needed = reachable(tree, (): boolean => true);
  const without = {
    dev: reachable(tree, ({ dev }: Edge): boolean => !dev),
    optional: reachable(tree, ({ optional }: Edge): boolean => !optional),
    peer: reachable(tree, ({ peer }: Edge): boolean => !peer),
    devOptional: reachable(tree, ({ dev, optional }: Edge): boolean => !dev && !optional),
  };
  for (const [location, entry] of tree) {
    if (!needed.has(location)) tree.delete(location);
    for (const [mark, reached] of Object.entries(without))
      entry[mark] = (!entry.link && !reached.has(location)) || undefined;
    if (entry.dev || entry.optional) entry.devOptional = undefined;
  }
}

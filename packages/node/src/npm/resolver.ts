// Completes a tree: breadth first, each missing package goes as near the top as it can without disturbing another.

import { nodeError, unsupported } from '../core/errors.ts';
import { complain } from './report.ts';
import type { Found, Sources } from './sources.ts';
import { childOf, type Edge, type Entry, edgesOf, find, isInstalled, levelsOf, nameAt, type Tree } from './tree.ts';

const MAX_DEPTH = 40;

export interface Policy {
  /** For `npm ci`: any change is an error. */
  readonly frozen: boolean;
  readonly ignorePeers: boolean;
  readonly force: boolean;
  readonly overrides: Readonly<Record<string, unknown>>;
}

export class Resolver {
  constructor(
    readonly tree: Tree,
    readonly sources: Sources,
    readonly policy: Policy,
  ) {}

  async complete(): Promise<void> {
    const queue = new Set(['']);
    for (const location of queue) {
      for (const edge of this.#edges(location)) {
        if (!this.#isMet(location, edge)) await this.#supply(location, edge);
        const to = find(this.tree, location, edge.name);
        const entry = this.tree.get(to ?? '') as Entry;
        if (!to || (edge.peer && edge.optional)) continue;
        const next = entry.link ? entry.resolved : to;
        if (!queue.has(next)) this.#prefetch(next);
        queue.add(next);
      }
    }
  }

  /** Puts a package at a location, in place of what was there. */
  place(location: string, { name, entry, target }: Found): void {
    for (const inner of this.tree.has(location) ? this.tree.keys() : [])
      if (inner.startsWith(`${location}/`)) this.tree.delete(inner);
    this.tree.set(location, target || name === nameAt(location) ? entry : { name, ...entry });
    if (target) this.tree.set(entry.resolved, { name, ...target });
  }

  #edges(location: string): Edge[] {
    return edgesOf(location, this.tree.get(location) ?? {}).filter(
      ({ peer }: Edge): boolean => !(peer && this.policy.ignorePeers),
    );
  }

  #wanted(from: string, { name, spec }: Edge): Loose {
    const override = from && Object.hasOwn(this.policy.overrides, name) ? this.policy.overrides[name] : spec;
    if (typeof override !== 'string' || override.startsWith('$'))
      throw unsupported(`The nested or referring override for ${name}`);
    return this.sources.parse(name, override, from);
  }

  #isMet(from: string, edge: Edge): boolean {
    const found = find(this.tree, from, edge.name);
    if (!found) return edge.optional && (edge.peer || this.policy.frozen);
    return this.sources.isMetBy(this.#wanted(from, edge), this.tree, found);
  }

  /** Starts the requests that a package's turn will need. A failure is reported then. */
  #prefetch(location: string): void {
    for (const edge of this.policy.frozen ? [] : this.#edges(location)) {
      const wanted = this.#isMet(location, edge) ? undefined : this.#wanted(location, edge);
      if (wanted?.registry) this.sources.registry.packument(wanted.name).catch((): void => {});
    }
  }

  /** Whether a package could go in this level's node_modules, with its peers and without hiding what others need. */
  #fits(level: string, name: string, found: Found): boolean {
    const location = childOf(level, name);
    const hidden = find(this.tree, level, name);
    if (hidden === location) return false;
    const relying = hidden
      ? [...this.tree.keys()].filter(
          (other: string): boolean => levelsOf(other).includes(level) && find(this.tree, other, name) === hidden,
        )
      : [];
    const needs = relying.flatMap((other: string): [string, Edge][] =>
      this.#edges(other).flatMap((edge: Edge): [string, Edge][] =>
        edge.name === name && this.#isMet(other, edge) ? [[other, edge]] : [],
      ),
    );
    this.place(location, found);
    const peers = this.#edges(location).filter(
      (edge: Edge): boolean => edge.peer && find(this.tree, level, edge.name) !== undefined,
    );
    const fits =
      needs.every(([other, edge]: [string, Edge]): boolean => this.#isMet(other, edge)) &&
      peers.every((edge: Edge): boolean => this.#isMet(location, edge));
    this.tree.delete(location);
    return fits;
  }

  async #supply(from: string, edge: Edge): Promise<void> {
    const { name, spec } = edge;
    const asker = from ? nameAt(from) : 'the project';
    if (this.policy.frozen)
      throw nodeError(
        'EUSAGE',
        `package.json and package-lock.json are not in sync: the lock file has no ${name}@${spec} for ${asker}.\nRun npm install.`,
      );
    const levels = levelsOf(from);
    if (levels.length > MAX_DEPTH)
      throw nodeError('ELOOP', `The versions of ${name} that packages ask for nest without end`);
    let found: Found;
    try {
      found = await this.sources.choose(this.#wanted(from, edge));
    } catch (error) {
      if (edge.optional && (error as Loose).code.match(/^E(404|TARGET)$/)) return;
      throw error;
    }
    // A peer is shared with the package that asked for its owner, so it cannot be nested in the owner.
    const isShared = edge.peer && isInstalled(from);
    const occupied = levels.findIndex((level: string): boolean => this.tree.has(childOf(level, name)));
    const open = levels.slice(isShared ? 1 : 0, occupied < 0 ? undefined : occupied);
    const level =
      open.findLast((each: string): boolean => this.#fits(each, name, found)) ?? (isShared ? undefined : from);
    if (level !== undefined) return this.place(childOf(level, name), found);
    const present = this.tree.get(find(this.tree, from, name) ?? '')?.version;
    const conflict = `${asker} needs the peer ${name}@${spec}, but ${name}@${present} is in its place`;
    if (this.policy.force || edge.optional) complain('warn', conflict);
    else throw nodeError('ERESOLVE', `${conflict}.\nFix the versions, or use --force or --legacy-peer-deps.`);
  }
}

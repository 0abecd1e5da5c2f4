// Where a dependency's spec leads: a registry, a tarball or a folder.

import { readFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import npa from 'npm-package-arg';
import satisfies from 'semver/functions/satisfies';
import { nodeError, unsupported } from '../core/errors.ts';
import { readJson } from './config.ts';
import { DEFAULT_REGISTRY, type Registry } from './registry.ts';
import { integrityOf, type Member, membersOf, verify } from './tarball.ts';
import { type Entry, entryOf, isInstalled, nameAt, type Tree, targetOf } from './tree.ts';

export interface Found {
  /** The package's own name. */
  readonly name: string;
  readonly entry: Entry;
  /** For a link. */
  readonly target?: Entry;
}

export class Sources {
  readonly #specs = new Map<string, Loose>();
  readonly #tarballs = new Map<string, Buffer>();

  constructor(
    readonly root: string,
    readonly registry: Registry,
  ) {}

  /** For an alias, gives the spec that it stands for. */
  parse(name: string, spec: string, from: string): Loose {
    const key = `${isInstalled(from) || from} ${name} ${spec}`;
    if (!this.#specs.has(key)) {
      const parsed: Loose = npa.resolve(name, spec || '*', join(this.root, from));
      if (isInstalled(from) && (parsed.type === 'file' || parsed.type === 'directory'))
        throw unsupported(`A local path in a dependency's own dependencies (${name}@${spec})`);
      this.#specs.set(key, parsed.subSpec ?? parsed);
    }
    return this.#specs.get(key);
  }

  isMetBy(wanted: Loose, tree: Tree, location: string): boolean {
    const entry = tree.get(location) as Entry;
    if (wanted.type === 'directory')
      return entry.link && entry.resolved === relative(this.root, wanted.fetchSpec) && tree.has(entry.resolved);
    if (!wanted.registry) return entry.resolved === this.#addressOf(wanted);
    const target = tree.get(targetOf(tree, location));
    if (!target || (!entry.link && (entry.name ?? nameAt(location)) !== wanted.name)) return false;
    return wanted.type === 'tag' || wanted.fetchSpec === '*' || satisfies(target.version, wanted.fetchSpec, true);
  }

  async choose(wanted: Loose): Promise<Found> {
    if (wanted.registry) {
      const pickManifest = require('npm-pick-manifest');
      const manifest = pickManifest(await this.registry.packument(wanted.name), wanted.fetchSpec, {
        defaultTag: this.registry.config.get('tag'),
      });
      const {
        tarball,
        shasum,
        integrity = shasum && `sha1-${Buffer.from(shasum, 'hex').toString('base64')}`,
      } = manifest.dist;
      if (!/^https?:/.test(tarball))
        throw nodeError('EUNSUPPORTEDPROTOCOL', `The registry gives no HTTP address for ${wanted.name}`);
      return { name: wanted.name, entry: { ...entryOf(manifest, false), resolved: tarball, integrity } };
    }
    if (wanted.type === 'directory') {
      const json = readJson(join(wanted.fetchSpec, 'package.json'));
      return {
        name: json.name,
        entry: { resolved: relative(this.root, wanted.fetchSpec), link: true },
        target: entryOf(json, true),
      };
    }
    if (wanted.type === 'git') throw unsupported(`A dependency on a git repository (${wanted.raw})`);
    const resolved = this.#addressOf(wanted);
    const tarball = await this.#read(resolved, wanted.raw);
    this.#tarballs.set(resolved, tarball);
    const manifest = membersOf(tarball, wanted.raw).find(({ path }: Member): boolean => path === 'package.json');
    if (!manifest) throw nodeError('ENOENT', `${wanted.raw} has no package.json`);
    const json = JSON.parse(Buffer.concat(manifest.chunks).toString());
    return { name: json.name, entry: { ...entryOf(json, false), resolved, integrity: integrityOf(tarball) } };
  }

  /** The files of a package, once its tarball has passed the integrity check. */
  async contents(location: string, entry: Entry): Promise<Member[]> {
    const name = entry.name ?? nameAt(location);
    const label = `${name}@${entry.version}`;
    const listed = entry.resolved ? entry : (await this.choose(this.parse(name, entry.version, ''))).entry;
    const tarball = this.#tarballs.get(listed.resolved) ?? (await this.#read(listed.resolved, label, name));
    entry.integrity ??= listed.integrity;
    if (entry.integrity) verify(tarball, entry.integrity, label);
    else entry.integrity = integrityOf(tarball);
    return membersOf(tarball, label);
  }

  #addressOf(wanted: Loose): string {
    return wanted.type === 'file' ? `file:${relative(this.root, wanted.fetchSpec)}` : wanted.fetchSpec;
  }

  /** In a lock file, the default registry stands for whichever is configured. */
  async #read(address: string, label: string, name: string = ''): Promise<Buffer> {
    if (address.startsWith('file:')) return readFileSync(resolve(this.root, address.slice('file:'.length)));
    if (!/^https?:/.test(address)) throw unsupported(`Installing from ${address}`);
    const url = address.startsWith(DEFAULT_REGISTRY)
      ? this.registry.homeOf(name) + address.slice(DEFAULT_REGISTRY.length)
      : address;
    return this.registry.download(url, `fetching ${label}`);
  }
}

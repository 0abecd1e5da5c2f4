import { type ByteString, toByteString } from '../base/bytes.ts';
import { isObject } from '../base/checks.ts';
import { KEPT_TOOLSETS } from '../base/constants.ts';
import { invalid } from '../base/errors.ts';
import { Recent } from '../base/recent.ts';
import { HEAD_BYTES, programNamedBy, withSelector } from '../fs/image/program-file.ts';
import { type Installation, type LoadedEntry, SystemImage } from '../fs/image/system-image.ts';
import { S_IFDIR, S_IFREG, type Source } from '../fs/inode.ts';
import type { Platform, ProgramPackage } from '../platform/types.ts';
import type { Toolset } from '../protocol/slot.ts';
import { useAsset } from './assets.ts';
import { hintsFor, hintsPackage, localesStandIn } from './hints.ts';

const GZIP_FIRST_BYTE = 0x1f;

const packageIds = new WeakMap<ProgramPackage, number>();
let nextPackageId = 1;
const LOADED_AT = Date.now();
/** On edge runtimes modules are imported, so these settle within the request that asked, and no other waits for it. */
const compiled = new WeakMap<ProgramPackage, Map<string, Promise<WebAssembly.Module>>>();
/** Data that was loaded ahead of use, as it came. */
const preloaded = new WeakMap<ProgramPackage, Map<string, Uint8Array>>();
const kept = new Recent<string, Programs>(KEPT_TOOLSETS);
let nextToolsetKey = 1;

export const isPackage = (value: unknown): value is ProgramPackage =>
  isObject(value) && isObject(value.manifest) && isObject(value.assets);

function idOf(pack: ProgramPackage): number {
  if (!packageIds.has(pack)) packageIds.set(pack, nextPackageId++);
  return packageIds.get(pack) as number;
}

/** The library makes an Error as it loads, for whose stack an inspected Chromium parses the whole bundle again. */
const unpackTree = async (archive: Uint8Array): Promise<LoadedEntry[]> =>
  (await import('./unpack-tree.ts')).unpackTree(archive);

/** Each name once, and the built-in ones first. So inode numbers do not depend on the platform or the order of imports. */
export function inStandardOrder({ importable = {} }: Platform, packages: readonly ProgramPackage[]): ProgramPackage[] {
  const byName = new Map(packages.map((pack) => [pack.manifest.name, pack]));
  const bases = packages.flatMap(({ manifest: { name, extends: base } }) => {
    if (base && !byName.has(base)) throw invalid(`the program package ${name} needs @hermitsh/${base} beside it`);
    return base ?? [];
  });
  const names = new Set([...Object.keys(importable), ...bases, ...byName.keys()]);
  return [...names].flatMap((name) => byName.get(name) ?? []);
}

/** A set of program packages, as the host holds it. Later packages replace the files of earlier ones. */
export class Programs {
  readonly key = nextToolsetKey++;
  readonly installation: Installation;
  readonly moduleKeys = new Map<ByteString, string>();
  readonly builds = new Map<ByteString, string>();
  /** By the name of a command that is missing. */
  readonly hints: ReadonlyMap<string, string>;
  readonly #assets = new Map<string, readonly [ProgramPackage, asset: string]>();
  /** By what the file of each says. That has its build, so that no saved process goes on with other code. */
  readonly #sideModules = new Map<ByteString | undefined, string>();
  #image: SystemImage | undefined;

  private constructor(
    readonly platform: Platform,
    packages: readonly ProgramPackage[],
    added: Installation['programs'],
  ) {
    const programs: [ByteString, ByteString][] = [];
    const links: [ByteString, ByteString][] = [];
    const assets: [ByteString, number, Source][] = [];
    this.hints = hintsFor(packages, platform.importable);
    const all = [...packages, ...localesStandIn(packages, platform.importable)];
    for (const pack of [...inStandardOrder(platform, all), hintsPackage(this.hints)]) {
      const { manifest } = pack;
      const nameOf = (asset: string): string => {
        this.#assets.set(`${manifest.name}/${asset}`, [pack, asset]);
        return `${manifest.name}/${asset}`;
      };
      const buildOf = (asset: string): string => manifest.builds?.[asset] ?? `${LOADED_AT} ${idOf(pack)}`;
      for (const [path, asset] of Object.entries(manifest.programs)) {
        programs.push([path, withSelector(nameOf(asset), path, manifest.selectors?.[path])]);
        this.moduleKeys.set(nameOf(asset), `${idOf(pack)}/${asset}`);
        this.builds.set(nameOf(asset), buildOf(asset));
      }
      for (const [path, asset] of Object.entries(manifest.sideModules ?? {})) {
        const label = `${nameOf(asset)} ${buildOf(asset)}`;
        programs.push([path, label]);
        this.#sideModules.set(label, nameOf(asset));
      }
      links.push(...Object.entries(manifest.links));
      for (const [path, { asset, mode, size }] of Object.entries(manifest.files)) {
        assets.push([path, S_IFREG | mode, { kind: 'asset', key: nameOf(asset), size }]);
      }
      for (const [path, asset] of Object.entries(manifest.trees))
        assets.push([path, S_IFDIR | 0o755, { kind: 'asset', key: nameOf(asset) }]);
    }
    this.installation = { programs: [...programs, ...added], links, assets };
  }

  static of(platform: Platform, packages: readonly ProgramPackage[], added: Installation['programs'] = []): Programs {
    const identity = [...packages.map(idOf), ...added.flat()].join('\0');
    return kept.use(identity, () => new Programs(platform, packages, added));
  }

  /** Plain data, for a worker. */
  get toolset(): Toolset {
    const { key, installation, moduleKeys, builds } = this;
    return { key, installation, moduleKeys, builds };
  }

  /** The host's own image, under its copies of sandboxes' files. */
  get image(): SystemImage {
    this.#image ??= new SystemImage(this.installation);
    return this.#image;
  }

  /** The name of the packaged side module that a file stands for. */
  sideModuleIn(file: Uint8Array): string | undefined {
    return this.#sideModules.get(programNamedBy(toByteString(file.subarray(0, HEAD_BYTES))));
  }

  compile(name: ByteString): Promise<WebAssembly.Module> {
    const [pack, asset] = this.#assets.get(name) as readonly [ProgramPackage, string];
    if (!compiled.has(pack)) compiled.set(pack, new Map());
    const modules = compiled.get(pack) as Map<string, Promise<WebAssembly.Module>>;
    if (!modules.has(asset)) {
      const module = useAsset(this.platform, pack.assets[asset], (found) =>
        found instanceof Uint8Array ? WebAssembly.compile(found as BufferSource) : found,
      );
      modules.set(asset, module);
      module.catch(() => modules.delete(asset));
    }
    return modules.get(asset) as Promise<WebAssembly.Module>;
  }

  load(name: string, isDirectory: boolean): Promise<Uint8Array | LoadedEntry[]> {
    return this.#useData<Uint8Array | LoadedEntry[]>(name, (bytes) => (isDirectory ? unpackTree(bytes) : bytes));
  }

  /** Holds a file's or a tree's bytes, so that `load` will fetch nothing. */
  async keep(name: string): Promise<void> {
    const [pack, asset] = this.#assets.get(name) as readonly [ProgramPackage, string];
    const isTree = Object.values(pack.manifest.trees).includes(asset);
    const bytes = await this.#useData(name, (found) => {
      if (isTree && found[0] !== GZIP_FIRST_BYTE) throw new Error('it is not a gzipped archive');
      return found;
    });
    preloaded.set(pack, (preloaded.get(pack) ?? new Map()).set(asset, bytes));
  }

  #useData<Result>(name: string, use: (bytes: Uint8Array) => Result | Promise<Result>): Promise<Result> {
    const [pack, asset] = this.#assets.get(name) as readonly [ProgramPackage, string];
    return useAsset(this.platform, preloaded.get(pack)?.get(asset) ?? pack.assets[asset], (found, fetched) => {
      const bytes = new Uint8Array(found as Uint8Array);
      // Nothing else would show that a server has answered with another file.
      const size = Object.values(pack.manifest.files).find((file) => file.asset === asset)?.size ?? bytes.length;
      if (fetched && bytes.length !== size) throw new Error(`it has ${bytes.length} bytes, and should have ${size}`);
      return use(bytes);
    });
  }
}

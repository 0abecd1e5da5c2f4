import { type ByteString, byteStringToText } from '../base/bytes.ts';
import type { Source } from '../fs/inode.ts';
import { LoadFailure } from '../host/asks.ts';
import type { Loaded } from '../kernel/sources.ts';
import type { AddedPrograms } from './added-programs.ts';

/** The owner's functions behind a sandbox's lazy files and added programs. */
export class HostSources {
  /** By the path that the option `files` gave, which a store keeps. */
  readonly #loaders = new Map<ByteString, () => Promise<Loaded>>();

  /** A fork has its parent's lazy files too. */
  constructor(
    readonly added: AddedPrograms,
    readonly parent?: HostSources,
  ) {}

  add(path: ByteString, load: () => Promise<Loaded>): Source {
    // The parent's file of that path may have moved, and still need its own function.
    if (this.parent?.loaderOf(path)) return this.add(`/${path}`, load);
    this.#loaders.set(path, load);
    return { kind: 'host', key: path };
  }

  async load({ key }: Source): Promise<Loaded> {
    const load = this.loaderOf(key);
    if (!load)
      throw new LoadFailure(
        `the store has the lazy file ${byteStringToText(key)}, but the option files has no function for it`,
      );
    return load();
  }

  loaderOf(key: ByteString): (() => Promise<Loaded>) | undefined {
    return this.#loaders.get(key) ?? this.parent?.loaderOf(key);
  }
}

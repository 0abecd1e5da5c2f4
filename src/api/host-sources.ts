import { type ByteString, byteStringToText } from '../base/bytes.ts';
import type { Source } from '../fs/inode.ts';
import { LoadFailure } from '../host/sandbox-link.ts';
import type { Loaded } from '../kernel/sources.ts';
import type { AddedPrograms } from './added-programs.ts';

/** The owner's functions behind a sandbox's lazy files and added programs. A fork shares them. */
export class HostSources {
  /** By the path that the option `files` gave, which a store keeps. */
  readonly #loaders = new Map<ByteString, () => Promise<Loaded>>();

  constructor(readonly added: AddedPrograms) {}

  add(path: ByteString, load: () => Promise<Loaded>): Source {
    this.#loaders.set(path, load);
    return { kind: 'host', key: path };
  }

  async load({ key }: Source): Promise<Loaded> {
    const load = this.#loaders.get(key);
    if (!load)
      throw new LoadFailure(
        `the store has the lazy file ${byteStringToText(key)}, but the option files has no function for it`,
      );
    return load();
  }
}

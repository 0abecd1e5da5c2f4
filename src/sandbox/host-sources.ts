import type { Source } from '../fs/inode.ts';
import type { Loaded } from '../kernel/sources.ts';

/** The owner's functions behind a sandbox's lazy files. A fork shares them. */
export class HostSources {
  readonly #loaders: (() => Promise<Loaded>)[] = [];

  get size(): number {
    return this.#loaders.length;
  }

  add(load: () => Promise<Loaded>): Source {
    return { kind: 'host', key: String(this.#loaders.push(load) - 1) };
  }

  load({ key }: Source): Promise<Loaded> {
    return this.#loaders[Number(key)]();
  }
}

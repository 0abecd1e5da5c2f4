import type { Source } from '../fs/inode.ts';
import type { Loaded } from '../kernel/sources.ts';
import type { AddedPrograms } from './added-programs.ts';

/** The owner's functions behind a sandbox's lazy files and added programs. A fork shares them. */
export class HostSources {
  readonly #loaders: (() => Promise<Loaded>)[] = [];

  constructor(readonly added: AddedPrograms) {}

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

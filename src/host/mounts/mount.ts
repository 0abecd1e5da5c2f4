import { type Errno, errnoNamed } from '../../base/errno.ts';
import type { MountSource } from '../../fs/mounted.ts';
import type { Block, Blocks, Listing, Listings, ReadRequest } from '../../kernel/mounts/messages.ts';
import { type Backend, codeOf, failure, type HostEntry, type HostFolder } from './backend.ts';
import { type HostNode, HostTree } from './host-tree.ts';

const NAMES_PER_ANSWER = 512;

/** One buffer of the blocks' own: Node's may be shared with other data, and many small ones are slow to send. */
function packed(blocks: Blocks): Blocks {
  const all = new Uint8Array(blocks.reduce((total, block) => total + (block?.bytes.length ?? 0), 0));
  let at = 0;
  return blocks.map((block): Block | undefined => {
    if (!block) return undefined;
    all.set(block.bytes, at);
    at += block.bytes.length;
    return { bytes: all.subarray(at - block.bytes.length, at), fileSize: block.fileSize };
  });
}

/** Answers a sandbox's questions about one host folder. Its forks share it. */
export class Mount {
  readonly tree = new HostTree();

  /** `ino` is the mount point's. */
  constructor(
    readonly backend: Backend,
    readonly ino: number,
  ) {}

  async list(folders: readonly MountSource[], authoritative: boolean): Promise<Listings> {
    const { tree } = this;
    const listings: (Listing | Errno)[] = [];
    let names = 0;
    for (const { key, version = 0 } of folders) {
      const folder = tree.get(key);
      const listing = await this.#answer(async (): Promise<Listing> => {
        if (!folder.gone && !folder.unsaved) tree.update(folder, await this.#entriesOf(folder));
        return { version: tree.version, entries: tree.changesSince(folder, version), authoritative };
      });
      listings.push(listing);
      names += folder.children?.size ?? 0;
      if (names >= NAMES_PER_ANSWER) break;
    }
    return listings;
  }

  read({ source, offset, length, ahead }: ReadRequest): Promise<Blocks | Errno> {
    const entered = new Map<HostNode, Promise<HostFolder>>();
    const read = async (key: string, from: number): Promise<Block> => {
      const { parent, name, gone, seen } = this.tree.get(key);
      if (gone || !parent) throw failure('ENOENT', 'it has been removed');
      const folder = entered.get(parent) ?? this.backend.enter(parent.path);
      entered.set(parent, folder);
      return (await folder).read(name, from, length, seen?.size ?? Infinity);
    };
    return this.#answer(async () => {
      const wanted = await read(source.key, offset);
      return packed([wanted, ...(await Promise.all(ahead.map((key) => read(key, 0).catch(() => undefined))))]);
    });
  }

  /** A folder that has vanished has nothing in it. */
  async #entriesOf(folder: HostNode): Promise<HostEntry[]> {
    try {
      return await (await this.backend.enter(folder.path)).list();
    } catch (error) {
      if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return [];
      throw error;
    }
  }

  #answer<T>(work: () => Promise<T>): Promise<T | Errno> {
    return this.backend.queue.run(undefined, work).catch((error) => errnoNamed(codeOf(error)));
  }
}

import { ENOENT, type Errno, errnoNamed } from '../../fs/errno.ts';
import type { MountSource } from '../../fs/mounted.ts';
import type { Block, Blocks, Listing, ReadRequest } from '../../kernel/mounts/messages.ts';
import { type Backend, codeOf, type HostEntry } from './backend.ts';
import { type HostNode, HostTree } from './host-tree.ts';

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

  list({ key, version = 0 }: MountSource, authoritative: boolean): Promise<Listing | Errno> {
    const { tree } = this;
    const folder = tree.get(key);
    return this.#answer(async () => {
      if (!folder.gone && !folder.unsaved) tree.update(folder, await this.#entriesOf(folder));
      return { version: tree.version, entries: tree.changesSince(folder, version), authoritative };
    });
  }

  read({ source, offset, length, ahead }: ReadRequest): Promise<Blocks | Errno> {
    const file = this.tree.get(source.key);
    return this.#answer(async () => {
      if (file.gone) return ENOENT;
      const folder = await this.backend.enter((file.parent as HostNode).path);
      const guesses = ahead.map((key): Promise<Block | undefined> | undefined => {
        const { parent, name, gone } = this.tree.get(key);
        return parent === file.parent && !gone ? folder.read(name, 0, length).catch(() => undefined) : undefined;
      });
      const guessed = await Promise.all(guesses);
      return packed([await folder.read(file.name, offset, length), ...guessed]);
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

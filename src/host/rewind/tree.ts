import { type ByteString, byteStringToText, fromByteString } from '../../base/bytes.ts';
import { describeErrno, isErrno } from '../../base/errno.ts';
import { messageOf, SandboxError } from '../../base/errors.ts';
import { concatInSteps, inSlices, STEP_BYTES, type Steps } from '../../base/slices.ts';
import { FileData } from '../../fs/file-data.ts';
import { type LoadedEntry, SystemImage } from '../../fs/image/system-image.ts';
import type { Inode, Source } from '../../fs/inode.ts';
import { belongsOnHost, joinPath } from '../../fs/mounted.ts';
import type { Volume } from '../../fs/volume.ts';
import { Comparison, type Shown } from '../mounts/differences.ts';
import type { MountTable } from '../mounts/mount-table.ts';
import type { SandboxLink } from '../sandbox-link.ts';

/** What a sandbox shows at a path, in a mount or not. */
export interface Item extends Shown {
  /** For whatever is in a mount: that, and the host's path at its name, if one shows through its folder. */
  readonly comparison?: Comparison;
  readonly hostPath?: ByteString;
}

function* bytesInSteps(data: FileData): Steps<Uint8Array> {
  const bytes = new Uint8Array(data.size);
  for (let at = 0; at < bytes.length; at += data.read(at, bytes, at, STEP_BYTES)) yield;
  return bytes;
}

/** Loads lazy files for the host alone, so that looking at them changes nothing in the sandbox. */
export class LazyFiles {
  #image: SystemImage | undefined;

  constructor(readonly link: SandboxLink) {}

  /** A member of a folder that this has loaded. */
  get(ino: number): Inode | undefined {
    return this.#image?.inodes.get(ino);
  }

  /** The inode, or a copy that has its contents or members. */
  async loaded(inode: Inode): Promise<Inode> {
    const { source } = inode;
    if (!source) return inode;
    const copy = inode.clone();
    if (source.kind === 'host') copy.data = FileData.of((await this.#load(source, false)) as Uint8Array);
    else {
      this.#image ??= new SystemImage(this.link.programs.installation);
      this.#image.fill(copy, this.get(inode.ino)?.source ? await this.#load(source, inode.isDirectory) : []);
    }
    return copy;
  }

  async #load(source: Source, isDirectory: boolean): Promise<Uint8Array | readonly LoadedEntry[]> {
    const failure = (reason: string, cause?: unknown): SandboxError =>
      new SandboxError('NOT_FOUND', `cannot load ${byteStringToText(source.key)}: ${reason}`, { cause });
    const loaded = await this.link.services.loadSource(source, isDirectory).catch((cause) => {
      throw failure(messageOf(cause), cause);
    });
    if (isErrno(loaded)) throw failure(describeErrno(loaded).message);
    return loaded;
  }
}

/** All the files of a sandbox at one moment: a copy of its own, and the host's that show through its mounts. */
export class Tree {
  /** By the number of the mount's top. */
  readonly comparisons: ReadonlyMap<number, Comparison>;

  constructor(
    readonly volume: Volume,
    mounts: MountTable | undefined,
    readonly lazy: LazyFiles,
  ) {
    this.comparisons = new Map(mounts?.mounts.map((mount) => [mount.spec.ino, new Comparison(mount, volume)]));
  }

  get root(): Item {
    return this.#own(this.volume.root);
  }

  /** A folder that has its own members, however lazy it is. */
  async opened(folder: Item): Promise<Item> {
    return folder.inode?.source ? { ...folder, inode: await this.lazy.loaded(folder.inode) } : folder;
  }

  /** The folder must have been opened. */
  async member(folder: Item, name: ByteString): Promise<Item | undefined> {
    const ino = folder.inode?.entries?.get(name);
    const own: Inode | undefined = ino === undefined ? undefined : (this.volume.get(ino) ?? this.lazy.get(ino));
    const { comparison, from } = folder;
    if (!comparison || (own && !belongsOnHost(own))) return own && this.#own(own);
    const shown = await comparison.mount.root.exclusively(() => comparison.shownAt(folder, name));
    return shown && { ...shown, comparison, hostPath: from === undefined ? from : joinPath(from, name) };
  }

  async hostNames({ comparison, from }: Item): Promise<ByteString[]> {
    return comparison?.mount.root.exclusively(() => comparison.namesIn(from)) ?? [];
  }

  /** A file's contents, or a link's target. */
  async bytesOf(item: Item): Promise<Uint8Array> {
    const { comparison, inode, from = '', target } = item;
    if (target) return fromByteString(target);
    const { loop } = this.lazy.link.pool.platform;
    if (!comparison || item.hostBytes === 0) return inSlices(loop, bytesInSteps(await this.dataOf(inode)));
    const parts: Uint8Array[] = [];
    await comparison.mount.root
      .exclusively(async () => {
        for await (const bytes of comparison.contentsOf(item)) parts.push(bytes);
      })
      .catch(comparison.naming(from));
    return inSlices(loop, concatInSteps(parts));
  }

  /** What of a file's contents is not on the host. */
  async dataOf(inode: Inode | undefined): Promise<FileData> {
    return (inode && (await this.lazy.loaded(inode)).data) ?? new FileData();
  }

  #own(inode: Inode): Item {
    const comparison = this.comparisons.get(inode.ino);
    return { ...inode.stat(), target: inode.target, inode, hostBytes: 0, comparison, from: comparison && '' };
  }
}

import type { ByteString } from '../../base/bytes.ts';
import type { Inode } from '../../fs/inode.ts';
import { type Base, folderOf, isWithin, nameOf } from '../../fs/mounted.ts';
import { stampOf } from '../../fs/versions.ts';
import type { Volume } from '../../fs/volume.ts';
import type { Comparison, Shown } from '../mounts/differences.ts';
import { isFile, isFolder } from '../mounts/host-root.ts';
import { versionAt } from '../mounts/reader.ts';
import type { ServedMount } from '../mounts/served-mount.ts';
import { ownCopy } from '../mounts/snapshotting.ts';
import { exactlyAt, type Trail, versionOf } from '../mounts/trail.ts';
import type { Obstacles } from './undo.ts';

type Folder = Pick<Shown, 'inode' | 'from'>;

/**
 * What `apply` has written to an ordinary mount since a checkpoint stays on the host. So that the restored sandbox still
 * shows the checkpoint's files, this makes those its own changes to what the host has now.
 */
export class Reinstatement {
  readonly #trail: Trail;
  readonly #shown = new Map<ByteString, Shown | undefined>();

  /** `past` is of the checkpoint's mount, and `volume` is a fork of its files. */
  constructor(
    readonly mount: ServedMount,
    readonly past: Comparison,
    readonly volume: Volume,
  ) {
    this.#trail = past.mount.trail as Trail;
  }

  /** Must be inside `exclusively`. */
  async make({ lost }: Obstacles): Promise<void> {
    const { mount, volume } = this;
    for (const path of await this.#paths()) {
      const shown = await this.#shownAt(path);
      const isLost = shown?.from !== undefined && this.#trail.view.hasLost(shown.from);
      if (isLost || (shown && !volume.hasRoomFor(1, isFile(shown) ? shown.hostBytes : 0)))
        lost.push(mount.display(path));
      else await this.#put(path, shown).catch(this.past.naming(path));
      await mount.root.pause();
    }
  }

  /** Each folder comes before its members. What the checkpoint reads under another name goes whole, with both its ends. */
  async #paths(): Promise<ByteString[]> {
    const { past } = this;
    const paths = new Set(this.#trail.changed);
    const differences = await past.differences();
    const moves = new Set(past.moves);
    const overlaps = (end: ByteString): boolean =>
      [...paths].some((path) => isWithin(path, end) || isWithin(end, path));
    for (let count = 0; count !== moves.size; ) {
      count = moves.size;
      for (const ends of moves) {
        if (!ends.some(overlaps)) continue;
        moves.delete(ends);
        for (const end of ends) paths.add(end);
        for (const { path } of differences) if (ends.some((end) => isWithin(path, end))) paths.add(path);
        for (const path of past.top.bases?.keys() ?? []) if (isWithin(path, ends[0])) paths.add(path);
        const moved = await this.#shownAt(ends[1]);
        if (moved && isFolder(moved)) for await (const [path] of past.everything(ends[1], moved)) paths.add(path);
      }
    }
    return [...paths].sort();
  }

  async #shownAt(path: ByteString): Promise<Shown | undefined> {
    if (!this.#shown.has(path)) {
      const parent = folderOf(path);
      const above = parent === '' ? undefined : await this.#shownAt(parent);
      const folder: Folder | undefined =
        parent === '' ? { inode: this.past.top, from: '' } : isFolder(above) ? above : undefined;
      this.#shown.set(path, folder && (await this.past.shownAt(folder, nameOf(path))));
    }
    return this.#shown.get(path);
  }

  async #put(path: ByteString, shown: Shown | undefined): Promise<void> {
    const { mount, volume } = this;
    const theirs = await exactlyAt(mount.view, path);
    const isOneFolder = isFolder(shown) && isFolder(theirs);
    const left = this.#trail.left.get(path);
    const isAsLeft = left === undefined || left === versionOf(theirs) || isFolder(theirs);
    let base: Base | undefined = isAsLeft ? theirs && { stamp: stampOf(theirs) } : { stamp: left };
    if (isAsLeft && base && shown && !isFolder(theirs))
      base = { ...base, digest: (await versionAt(mount.view, mount.root, path, 0)).digest };
    volume.setBase(volume.get(mount.spec.ino), path, isOneFolder || !base?.stamp ? undefined : base);
    const folder = shown || theirs ? await this.#folderAt(folderOf(path)) : undefined;
    if (!folder || !shown) return;
    const inode = await ownCopy(this.past, volume, shown);
    const mode = isOneFolder ? theirs?.mode : undefined;
    inode.origin = { mount: mount.spec.mount, number: shown.inode?.origin?.number, mode };
    this.#name(folder, nameOf(path), inode);
  }

  /** The sandbox's own inode for one of the checkpoint's folders. */
  async #folderAt(path: ByteString): Promise<Inode | undefined> {
    const { mount, volume } = this;
    if (path === '') return volume.get(mount.spec.ino);
    const [parent, shown] = [await this.#folderAt(folderOf(path)), await this.#shownAt(path)];
    if (!parent || !shown || !isFolder(shown)) return undefined;
    const known = parent.entries?.get(nameOf(path));
    if (known) return volume.get(known);
    const folder = volume.create(shown.mode, volume.ownerId, shown.mtime);
    folder.origin = { mount: mount.spec.mount, mode: shown.mode };
    this.#name(parent, nameOf(path), folder);
    return folder;
  }

  #name(folder: Inode, name: ByteString, inode: Inode): void {
    const { volume } = this;
    const replaced = volume.current(folder).entries?.get(name);
    if (replaced === inode.ino) return;
    volume.setEntry(folder, name, inode.ino);
    Object.assign(inode, { parent: folder.ino, name });
    if (!replaced) return;
    const own = volume.edit(volume.get(replaced));
    own.nlink = own.isDirectory ? 0 : own.nlink - 1;
    volume.collect(own);
  }
}

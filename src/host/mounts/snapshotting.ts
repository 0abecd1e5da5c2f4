import type { ByteString } from '../../base/bytes.ts';
import { limitError, SandboxError } from '../../base/errors.ts';
import { FileData } from '../../fs/file-data.ts';
import type { Inode } from '../../fs/inode.ts';
import { type Base, folderOf, nameOf } from '../../fs/mounted.ts';
import { hostHasChanged, stampOf } from '../../fs/versions.ts';
import type { Volume } from '../../fs/volume.ts';
import { Comparison, type Shown } from './differences.ts';
import { isFile, isFolder } from './host-root.ts';
import { versionAt } from './reader.ts';
import type { ServedMount } from './served-mount.ts';

/** Both work on a copy of a sandbox's files that is about to become a snapshot. */

/** Lets the snapshot know its bases by their contents, so that it also opens on a copy of the host's folder. */
export async function digestBases({ spec, root, view }: ServedMount, volume: Volume): Promise<void> {
  const top = volume.get(spec.ino);
  for (const [path, base] of [...(top.bases ?? [])]) {
    const version = base.digest === undefined && (await versionAt(view, root, path, 0).catch(() => undefined));
    if (version && !hostHasChanged(base, version.entry)) volume.setBase(top, path, { ...base, digest: version.digest });
    await root.pause();
  }
}

/** Gives the copy all of a mount's files as its own. It keeps note of what the sandbox has removed or changed. */
export async function bringInAll(mount: ServedMount, volume: Volume): Promise<void> {
  const comparison = new Comparison(mount, volume.fork());
  const bases = new Map<ByteString, Base>();
  for (const { path, theirs, base } of mount.writer ? [] : await comparison.differences())
    if (theirs) bases.set(path, { stamp: stampOf(theirs), ...base, isMoved: undefined });
  const top = volume.edit(volume.get(mount.spec.ino));
  const folders = new Map<ByteString, Inode>([['', top]]);
  for await (const [path, shown] of comparison.everything()) {
    const folder = folders.get(folderOf(path)) as Inode;
    const name = nameOf(path);
    if (shown && !volume.hasRoomFor(shown.inode ? 0 : 1, isFile(shown) ? shown.hostBytes : 0)) {
      const { message } = volume.hasRoomFor(1, 0)
        ? limitError('fsBytes', volume.limits.bytes)
        : limitError('files', volume.limits.files);
      throw new SandboxError('LIMIT', `cannot load ${mount.display(path)} for the snapshot: ${message}`);
    }
    const inode = shown && (await ownCopy(comparison, volume, shown).catch(comparison.naming(path)));
    volume.setEntry(folder, name, inode?.ino ?? 0);
    if (inode && isFolder(inode)) folders.set(path, inode);
    await mount.root.pause();
  }
  Object.assign(volume.edit(top), { origin: { mount: mount.spec.mount, isTop: true, isWhole: true }, bases });
  await digestBases(mount, volume);
}

/** What a comparison shows, as an inode of `volume` that needs nothing of the host's. */
export async function ownCopy(comparison: Comparison, volume: Volume, shown: Shown): Promise<Inode> {
  const { mode, mtime, ctime, target } = shown;
  const inode = shown.inode
    ? volume.edit(volume.get(shown.inode.ino))
    : volume.create(mode, volume.ownerId, mtime, target);
  if (isFile(shown) && shown.from !== undefined) {
    volume.replaceContents(inode, new FileData());
    for await (const bytes of comparison.contentsOf(shown))
      volume.write(inode, inode.data?.size ?? 0, bytes, 0, bytes.length);
  }
  return Object.assign(inode, { mode, mtime, ctime, origin: undefined });
}

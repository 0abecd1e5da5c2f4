import type { ByteString } from '../../base/bytes.ts';
import { FileData } from '../../fs/file-data.ts';
import type { Inode } from '../../fs/inode.ts';
import { type Base, belongsOnHost, isOnlyAWay, isWithin, joinPath, type Origin } from '../../fs/mounted.ts';
import { stampOf } from '../../fs/versions.ts';
import type { HostView } from './host-view.ts';
import type { Applied, Version } from './messages.ts';

/**
 * Drops an ordinary mount's changes at and below `paths`, so that the host's files show. If they were `applied`, what the
 * host cannot hold stays, and so does a file that `isInUse`.
 */
export function forgetChanges(
  view: HostView,
  paths: readonly ByteString[],
  applied: Applied | undefined,
  isInUse: (file: Inode) => boolean,
): void {
  const { volume } = view;
  const isChosen = (path: ByteString): boolean => paths.some((root) => isWithin(path, root));
  const leadsThere = (path: ByteString): boolean => paths.some((root) => isWithin(root, path));
  const members: [folder: Inode, name: ByteString, path: ByteString][] = [];
  const visit = (folder: Inode, path: ByteString): void => {
    for (const name of folder.entries?.keys() ?? []) {
      const below = joinPath(path, name);
      if (!view.ownMember(folder, name)?.origin?.isTop && (isChosen(below) || leadsThere(below)))
        members.push([folder, name, below]);
    }
  };
  visit(view.top, '');
  for (const [folder, name, path] of members) visit(view.ownMember(folder, name) as Inode, path);

  const owned = new Set(members.map(([, , path]) => path));
  const kept = new Map<ByteString, Base | undefined>();
  for (const [held, name, path] of members.reverse()) {
    const folder = volume.current(held);
    const ours = view.ownMember(folder, name) as Inode;
    if (ours.isDirectory && (isChosen(path) || isOnlyAWay(ours))) forgetFolder(view, folder, ours);
    if (ours.isDirectory || !isChosen(path)) continue;
    const stays = applied && (ours.data ? isInUse(ours) : !belongsOnHost(ours));
    const version = applied?.get(path);
    if (stays) kept.set(path, version ? rebase(view, ours, version) : view.top.bases?.get(path));
    else view.drop(folder, name, ours);
  }
  // A folder that was removed comes back with what is restored in it.
  for (const path of [...(view.top.bases?.keys() ?? [])])
    if (isChosen(path) || (!applied && !owned.has(path) && leadsThere(path))) volume.setBase(view.top, path, undefined);
  for (const [path, base] of kept) volume.setBase(view.top, path, base);
  view.moved();
}

/** The base of a file that has been written to the host and stays the sandbox's own. */
function rebase({ volume }: HostView, ours: Inode, { entry, digest }: Version): Base {
  const stamp = stampOf(entry);
  const { origin, data } = ours;
  if (origin?.hostBytes !== undefined && data) {
    volume.replaceContents(ours, FileData.of(data.toBytes().slice(entry.size - origin.hostBytes)));
    volume.edit(ours).origin = { ...origin, movedFrom: undefined, mode: entry.mode, hostBytes: entry.size, stamp };
  }
  return { stamp, digest };
}

/** Whoever is in it stays there. */
function forgetFolder(view: HostView, parent: Inode, folder: Inode): void {
  const { volume } = view;
  const { mount, number } = folder.origin as Origin;
  const own = Object.assign(volume.edit(folder), { origin: { mount, number, mode: folder.mode } });
  if (own.entries?.size) return;
  volume.setEntry(parent, folder.name, 0);
  volume.demote(own);
  view.adopt(own);
}

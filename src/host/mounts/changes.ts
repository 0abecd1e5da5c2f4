import { type ByteString, byteStringToText } from '../../base/bytes.ts';
import type { Inode } from '../../fs/inode.ts';
import { isMountPoint, isUntouched, mountSourceOf } from '../../fs/mounted.ts';
import type { Volume } from '../../fs/volume.ts';
import type { HostTree } from './host-tree.ts';

export interface MountChange {
  /** Absolute, in the sandbox. */
  path: string;
  kind: 'added' | 'modified' | 'deleted';
}

/** The net effect of a series of changes. */
export class ChangeLog {
  readonly #kinds = new Map<ByteString, MountChange['kind']>();

  record(path: ByteString, kind: MountChange['kind']): void {
    const before = this.#kinds.get(path);
    if (kind === 'deleted' && before === 'added') this.#kinds.delete(path);
    else if (kind === 'deleted' || !before) this.#kinds.set(path, kind);
    else if (before === 'deleted') this.#kinds.set(path, 'modified');
  }

  forgetBelow(folder: ByteString): void {
    for (const path of this.#kinds.keys()) if (path.startsWith(`${folder}/`)) this.#kinds.delete(path);
  }

  list(): MountChange[] {
    return [...this.#kinds].map(([path, kind]) => ({ path: byteStringToText(path), kind }));
  }
}

/** How a mount whose writes stay in the sandbox differs from what the host gave it. */
export function overlayChanges(volume: Volume, tree: HostTree, top: Inode, topPath: ByteString): MountChange[] {
  const log = new ChangeLog();
  const folders: [Inode, ByteString][] = [[top, topPath]];
  for (const [folder, path] of folders) {
    const { key, version = 0 } = mountSourceOf(folder) ?? {};
    const members = key === undefined ? [] : [...(tree.get(key).children ?? [])];
    const given = new Map(members.filter(([, node]) => node.wasThereAt(version)));
    for (const name of given.keys()) if (!folder.entries?.has(name)) log.record(`${path}/${name}`, 'deleted');
    for (const [name, ino] of folder.entries ?? []) {
      const inode = volume.get(ino);
      if (isMountPoint(inode)) continue;
      if (inode.isDirectory) folders.push([inode, `${path}/${name}`]);
      const node = given.get(name);
      const isSameFolder = inode.isDirectory && inode.source?.key === node?.key && inode.mode === node?.mode;
      if (!isUntouched(inode) && !isSameFolder) log.record(`${path}/${name}`, node ? 'modified' : 'added');
    }
  }
  return log.list();
}

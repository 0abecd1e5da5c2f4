import type { ByteString } from '../../base/bytes.ts';
import { S_IFDIR, S_IFMT } from '../../fs/inode.ts';
import type { MountEntry } from '../../kernel/mounts/messages.ts';
import type { HostEntry } from './backend.ts';

/** A file or folder of the host, as it was last seen. It keeps its key when it moves. */
export class HostNode {
  parent: HostNode | undefined;
  name: ByteString = '';
  /** Those that are gone stay, so that every fork learns of it. */
  children: Map<ByteString, HostNode> | undefined;
  seen: HostEntry | undefined;
  gone = false;
  /** The tree's versions at which it took its name, and last changed. */
  addedAt = 0;
  changedAt = 0;
  /** On a writable mount, the inode that stands for it. */
  ino = 0;
  /** It could not be written, so the sandbox's version must be kept. */
  unsaved = false;

  constructor(
    readonly key: string,
    public mode: number,
  ) {
    if (this.isFolder) this.children = new Map();
  }

  get isFolder(): boolean {
    return (this.mode & S_IFMT) === S_IFDIR;
  }

  get path(): ByteString[] {
    const names: ByteString[] = [];
    for (let node: HostNode = this; node.parent; node = node.parent) names.push(node.name);
    return names.reverse();
  }

  /** Whether a sandbox that has its folder at `version` was told that it is there. */
  wasThereAt(version: number): boolean {
    return this.addedAt <= version && (!this.gone || this.changedAt > version);
  }
}

const isSame = (a: HostEntry, b: HostEntry | undefined): boolean =>
  a.size === b?.size &&
  a.mtimeMs === b.mtimeMs &&
  a.ctimeMs === b.ctimeMs &&
  a.permissions === b.permissions &&
  a.target === b.target;

/** All that has been seen of one mount. A sandbox and its forks share it, and each asks what is new to it. */
export class HostTree {
  version = 0;
  readonly #nodes: HostNode[] = [];
  readonly root = this.create(S_IFDIR | 0o755);

  get(key: string): HostNode {
    return this.#nodes[Number(key)];
  }

  create(mode: number): HostNode {
    const node = new HostNode(String(this.#nodes.length), mode);
    this.#nodes.push(node);
    return node;
  }

  /** Gives a node its name, in place of its old one and of whatever had the new one. */
  place(node: HostNode, folder: HostNode, name: ByteString): void {
    if (node.parent?.children?.get(node.name) === node) this.markAbsent(node.parent, node.name);
    const replaced = folder.children?.get(name);
    if (replaced) replaced.gone = true;
    folder.children?.set(name, node);
    Object.assign(node, { parent: folder, name, gone: false });
    node.addedAt = node.changedAt = ++this.version;
  }

  /** Says that a name leads nowhere, and leaves the node that had it alone. */
  markAbsent(folder: HostNode, name: ByteString): void {
    const addedAt = folder.children?.get(name)?.addedAt ?? this.version + 1;
    const absent = Object.assign(new HostNode('', 0), { name, gone: true, addedAt, changedAt: ++this.version });
    folder.children?.set(name, absent);
  }

  remove(node: HostNode): void {
    Object.assign(node, { gone: true, unsaved: false, ino: 0, changedAt: ++this.version });
    for (const child of node.children?.values() ?? []) if (!child.gone) this.remove(child);
  }

  /** Takes in a fresh listing. */
  update(folder: HostNode, entries: readonly HostEntry[]): void {
    const children = folder.children as Map<ByteString, HostNode>;
    const present = new Set(entries.map(({ name }) => name));
    for (const [name, node] of children) if (!node.gone && !node.unsaved && !present.has(name)) this.remove(node);
    for (const entry of entries) {
      const { name, type, permissions } = entry;
      const known = children.get(name);
      if (known?.unsaved) continue;
      const node =
        known && (known.mode & S_IFMT) === type ? known : this.create(type | (type === S_IFDIR ? 0o755 : 0o644));
      if (node !== known || node.gone) this.place(node, folder, name);
      else if (isSame(entry, node.seen)) continue;
      node.changedAt = ++this.version;
      node.seen = entry;
      if (permissions !== undefined) node.mode = type | permissions;
    }
  }

  /** In the order of their names. */
  changesSince(folder: HostNode, version: number): MountEntry[] {
    return [...(folder.children?.values() ?? [])]
      .filter((node) => node.changedAt > version && !node.unsaved)
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .map(({ name, key, mode, gone, addedAt, seen }): MountEntry => {
        const { size = 0, mtimeMs = 0, ctimeMs = 0, target = '' } = seen ?? {};
        return { name, key, mode: gone ? 0 : mode, size, mtimeMs, ctimeMs, target, isNew: addedAt > version };
      });
  }
}

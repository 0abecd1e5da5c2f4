import { type ByteString, byteStringToText } from '../../base/bytes.ts';
import { messageOf } from '../../base/errors.ts';
import { type Inode, S_IFLNK, type Timestamp } from '../../fs/inode.ts';
import { describeWhole, type InodeChange, type Journal } from '../../fs/journal.ts';
import { pathOf } from '../../fs/locate.ts';
import { isMountPoint, isUntouched, mountAround, mountSourceOf } from '../../fs/mounted.ts';
import type { Volume } from '../../fs/volume.ts';
import { type Backend, type Contents, type HostFolder, temporaryName } from './backend.ts';
import { ChangeLog } from './changes.ts';
import type { HostNode, HostTree } from './host-tree.ts';

const MAX_FAILURES_NAMED = 5;
/** Set-user-ID and set-group-ID never reach the host. */
const HOST_PERMISSIONS = 0o777;
const UNKNOWN_MODE = -1;

/** What the host was last told about an inode, or said of it. */
interface Binding {
  readonly node: HostNode;
  mode: number;
  size: number;
}

const milliseconds = ({ sec, nsec }: Timestamp): number => sec * 1000 + nsec / 1e6;
/** Pipes and sockets stay in the sandbox. */
const belongsOnHost = (inode: Inode): boolean =>
  inode.type === S_IFLNK || inode.data !== undefined || (inode.isDirectory && !isMountPoint(inode));

/** Repeats on the host what a sandbox's journals do to a writable mount. */
export class WriteBack {
  readonly log = new ChangeLog();
  readonly #bindings = new Map<number, Binding>();
  /** Inodes whose mode and time are set once all else is done. */
  readonly #unsettled = new Set<number>();
  #failures: string[] = [];

  /** `volume` is the host's copy, which stands still while a journal is saved. */
  constructor(
    readonly mount: number,
    readonly tree: HostTree,
    readonly backend: Backend,
    readonly volume: Volume,
    readonly top: Inode,
  ) {
    this.#bind(top, tree.root);
  }

  save({ changed, removed }: Journal): Promise<void> | undefined {
    for (const change of changed) this.#learn(change);
    const touched = changed.filter((change) => !isUntouched(change) && this.#isInside(this.volume.get(change.ino)));
    const forget = (): void => {
      for (const ino of removed) this.#bindings.delete(ino);
    };
    if (touched.length === 0) return void forget();
    return this.backend.queue.run(undefined, () => this.#write(touched)).finally(forget);
  }

  /** Notes what listings have brought into the sandbox. */
  #learn({ ino }: InodeChange): void {
    const inode = this.volume.get(ino);
    const source = mountSourceOf(inode);
    const known = this.#bindings.get(ino);
    if (source?.mount === this.mount && (!known || isUntouched(inode))) this.#bind(inode, this.tree.get(source.key));
    else if (known && isUntouched(inode)) known.size = inode.size;
  }

  async #write(touched: readonly InodeChange[]): Promise<void> {
    this.#failures = [];
    // From the top down, so that each folder is in its place before anything moves into it.
    const folders = touched
      .filter(({ entries }) => entries)
      .map((change) => ({ ...change, path: this.#pathOf(this.volume.get(change.ino)) }))
      .sort((a, b) => a.path.length - b.path.length);
    const displaced = folders.flatMap(({ ino, entries = [], path }) => this.#displaced(ino, entries, path));
    const dead = displaced.filter(([node]) => !this.#lives(node));
    const late = dead.filter(([node]) => this.#holdsLiving(node));
    for (const [node, isReplaced] of dead) if (!isReplaced && !this.#holdsLiving(node)) await this.#remove(node);

    const created = new Set<number>();
    for (const { ino, entries = [] } of folders) {
      const folder = this.#nodeOf(ino);
      if (!folder) this.#failures.push(`${byteStringToText(this.#pathOf(this.volume.get(ino)))}: it is gone`);
      else if (folder.unsaved) await this.#create(this.volume.get(ino), folder);
      for (const [name, member] of entries)
        if (folder && member && (await this.#place(this.volume.get(member), folder, name))) created.add(member);
    }
    for (const [node] of late) if (!node.gone) await this.#remove(node);
    for (const change of touched) if (!created.has(change.ino)) await this.#update(change);
    await this.#settle();

    const failures = this.#failures;
    const more = failures.length > MAX_FAILURES_NAMED ? `; and ${failures.length - MAX_FAILURES_NAMED} more` : '';
    if (failures.length > 0) throw new Error(`cannot write ${failures.slice(0, MAX_FAILURES_NAMED).join('; ')}${more}`);
  }

  /** The nodes that lose their names in a folder, and whether a file takes the name over at one stroke. */
  #displaced(ino: number, entries: NonNullable<InodeChange['entries']>, path: ByteString): [HostNode, boolean][] {
    const folder = this.#nodeOf(ino);
    return entries.flatMap(([name, member]): [HostNode, boolean][] => {
      const inode = member ? this.volume.get(member) : undefined;
      const occupant = folder?.children?.get(name);
      const old = occupant?.ino && !occupant.gone ? occupant : undefined;
      if (old?.ino === member || (inode && isUntouched(inode))) return [];
      if (old?.isFolder) this.log.forgetBelow(`${path}/${name}`);
      if (old) this.log.record(`${path}/${name}`, 'deleted');
      const successor = inode && belongsOnHost(inode) ? inode : undefined;
      if (successor) this.log.record(`${path}/${name}`, 'added');
      return old ? [[old, successor !== undefined && !successor.isDirectory && !old.isFolder]] : [];
    });
  }

  /** Moves or makes a member. Returns whether it was made. */
  async #place(inode: Inode, folder: HostNode, name: ByteString): Promise<boolean> {
    const { tree } = this;
    const node = this.#nodeOf(inode.ino);
    if (!belongsOnHost(inode) || isUntouched(inode) || (node?.parent === folder && node.name === name)) return false;
    const occupant = folder.children?.get(name);
    if (occupant && !occupant.gone && this.#holdsLiving(occupant)) await this.#move(occupant, folder, temporaryName());
    if (node && !(node.unsaved && !node.isFolder)) {
      await this.#move(node, folder, name);
      return false;
    }
    if (node) await this.#remove(node);
    if (inode.source) {
      this.#failures.push(`${byteStringToText(this.#pathOf(inode))}: the host no longer has what was moved there`);
      tree.markAbsent(folder, name);
      return false;
    }
    const made = tree.create(inode.mode);
    tree.place(made, folder, name);
    await this.#create(inode, made);
    return true;
  }

  async #create(inode: Inode, node: HostNode): Promise<void> {
    const { name } = node;
    this.#bind(inode, node).mode = UNKNOWN_MODE;
    node.unsaved = !(await this.#attempt(node, (folder) => {
      if (inode.isDirectory) return folder.mkdir(name);
      if (!inode.data) return folder.symlink(name, inode.target);
      return folder.create(name, describeWhole(inode, undefined).contents as Contents, inode.mode & HOST_PERMISSIONS);
    }));
    this.#unsettled.add(inode.ino);
  }

  async #update({ ino, contents, source, mode }: InodeChange): Promise<void> {
    const inode = this.volume.get(ino);
    const node = this.#nodeOf(ino);
    const binding = this.#bindings.get(ino);
    if (!binding) return;
    const isEdited =
      contents &&
      !source &&
      (contents.pieces.length > 0 || contents.keep !== binding.size || contents.size !== binding.size);
    if (isEdited || (mode !== binding.mode && binding.mode !== UNKNOWN_MODE))
      this.log.record(this.#pathOf(inode), 'modified');
    if (!node) {
      // The host has removed it while the sandbox had it open.
      const folder = this.#nodeOf(inode.parent);
      if (isEdited && folder) await this.#place(inode, folder, inode.name);
      return;
    }
    this.#unsettled.add(ino);
    if (node.unsaved && inode.data && !source) return this.#create(inode, node);
    if (!isEdited) return;
    binding.size = contents.size;
    node.unsaved = !(await this.#attempt(node, async (folder) => {
      await this.#unlock(node);
      await folder.patch(node.name, contents);
    }));
  }

  /** If the host refuses, the sandbox is shown the host's names again. */
  async #move(node: HostNode, to: HostNode, name: ByteString): Promise<void> {
    const moved = await this.#attempt(node, async (from) => {
      await this.#unlock(to);
      await from.rename(node.name, await this.backend.enter(to.path), name);
    });
    const occupant = to.children?.get(name);
    if (moved) this.tree.place(node, to, name);
    else if (occupant && !occupant.gone) occupant.seen = undefined;
    else this.tree.markAbsent(to, name);
  }

  /** Removes only what the sandbox has seen, so a folder in which the host has put something new stays. */
  async #remove(node: HostNode): Promise<void> {
    for (const child of node.children?.values() ?? []) if (child.ino && !child.gone) await this.#remove(child);
    if (node.parent?.unsaved || (await this.#attempt(node, (folder) => folder.remove(node.name, node.isFolder))))
      this.tree.remove(node);
    node.unsaved = false;
  }

  /** Members come before their folders, which may be about to close. */
  async #settle(): Promise<void> {
    const nodes = [...this.#unsettled].flatMap((ino) => this.#nodeOf(ino) ?? []);
    this.#unsettled.clear();
    const deepestFirst = nodes.map((node) => ({ node, depth: node.path.length })).sort((a, b) => b.depth - a.depth);
    for (const { node } of deepestFirst) {
      const inode: Inode | undefined = this.volume.get(node.ino);
      const binding = this.#bindings.get(node.ino) as Binding;
      if (node.unsaved || !inode?.nlink || inode.type === S_IFLNK) continue;
      const name = node.parent ? node.name : '.';
      await this.#report(node, async () => {
        const folder = await this.backend.enter(node.parent?.path ?? []);
        // Only a file's owner may set its time, and after a plain write the host's own is as good.
        await folder.setMtime(name, milliseconds(inode.mtime)).catch((error) => {
          if (error.code !== 'EPERM' || milliseconds(inode.mtime) !== milliseconds(inode.ctime)) throw error;
        });
        if (binding.mode !== inode.mode) await folder.chmod(name, inode.mode & HOST_PERMISSIONS);
      });
      node.mode = binding.mode = inode.mode;
    }
  }

  /** What was written while it was open, or while its mode allowed it, must get past the mode that the host has. */
  async #unlock(node: HostNode): Promise<void> {
    const binding = this.#bindings.get(node.ino);
    const needed = node.isFolder ? 0o700 : 0o600;
    if (!node.parent || !binding || (binding.mode & needed) === needed) return;
    binding.mode |= needed;
    this.#unsettled.add(node.ino);
    await (await this.backend.enter(node.parent.path)).chmod(node.name, binding.mode & HOST_PERMISSIONS);
  }

  /** Does something to a node in its folder. Returns whether that worked. */
  #attempt(node: HostNode, action: (folder: HostFolder) => Promise<void>): Promise<boolean> {
    const parent = node.parent as HostNode;
    return this.#report(node, async () => {
      if (node.isFolder || !node.seen || !this.#lives(node)) await this.#unlock(parent);
      await action(await this.backend.enter(parent.path));
    });
  }

  /** The next listing then hands the file back to the host, which frees the sandbox's copy. */
  async #report(node: HostNode, work: () => Promise<void>): Promise<boolean> {
    try {
      await work();
      return true;
    } catch (error) {
      const path = [this.#pathOf(this.volume.current(this.top)), ...node.path].join('/');
      this.#failures.push(`${byteStringToText(path)}: ${messageOf(error)}`);
      return false;
    } finally {
      node.seen = undefined;
    }
  }

  #bind({ ino, mode, size }: Inode, node: HostNode): Binding {
    const binding = { node, mode, size };
    this.#bindings.set(ino, binding);
    node.ino = ino;
    return binding;
  }

  #nodeOf(ino: number): HostNode | undefined {
    const node = this.#bindings.get(ino)?.node;
    return node?.ino === ino && !node.gone ? node : undefined;
  }

  #lives(node: HostNode): boolean {
    const inode: Inode | undefined = this.volume.get(node.ino);
    return Boolean(inode?.nlink);
  }

  #holdsLiving(node: HostNode): boolean {
    return (
      this.#lives(node) || [...(node.children?.values() ?? [])].some((child) => !child.gone && this.#holdsLiving(child))
    );
  }

  #isInside(inode: Inode): boolean {
    const folder: Inode | undefined = inode.isDirectory ? inode : this.volume.get(inode.parent);
    return inode.nlink > 0 && !!folder && mountAround(this.volume, folder)?.mount === this.mount;
  }

  #pathOf(inode: Inode): ByteString {
    if (inode.isDirectory) return pathOf(this.volume, inode) as ByteString;
    return `${pathOf(this.volume, this.volume.get(inode.parent))}/${inode.name}`;
  }
}

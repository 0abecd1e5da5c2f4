import { type ByteString, byteStringToText } from '../../base/bytes.ts';
import { describeErrno, isErrno } from '../../base/errno.ts';
import { invalid, type SandboxError } from '../../base/errors.ts';
import { type Inode, S_IFDIR, type Timestamp } from '../../fs/inode.ts';
import { pathOf } from '../../fs/locate.ts';
import { belongsOnHost, isOnlyAWay, joinPath } from '../../fs/mounted.ts';
import { Populator } from '../../fs/populate.ts';
import { stampOf } from '../../fs/versions.ts';
import { FIRST_USER_INO, ROOT_INO, type Volume } from '../../fs/volume.ts';
import type { HostRoot, View } from './host-root.ts';

/** No version of the host's has this. */
const UNKNOWN_STAMP = 'unknown';

/** Makes a new sandbox's mount points, or finds those that came with its snapshot or store. */
export class MountPoints {
  /** Whether the volume differs from what was restored. */
  isChanged = false;
  readonly #restored = new Map<ByteString, Inode>();
  readonly #writable = new Set<ByteString>();

  /** The inodes of the option `files` have this very `time`. */
  constructor(
    readonly volume: Volume,
    readonly time: Timestamp,
  ) {
    for (const inode of volume.inodes()) if (inode.origin?.isTop) this.#restored.set(inode.origin.mount, inode);
  }

  async open(mount: ByteString, root: HostRoot, writable: boolean): Promise<Inode> {
    const refuse = (reason: string): SandboxError => invalid(`cannot mount at ${byteStringToText(mount)}: ${reason}`);
    const { volume } = this;
    const restored = this.#restored.get(mount);
    this.#restored.delete(mount);
    const top = volume.edit(restored ?? this.#make(mount, refuse));
    if (writable && (restored ? this.#hasChanges(top) : top.entries?.size)) {
      const advice = top.origin?.isWhole ? ", and the snapshot fills it; take that with { mounts: 'changes' }" : '';
      throw refuse(`a writable mount needs an empty folder${advice}`);
    }
    const { origin } = volume.get(top.parent);
    if (origin && !origin.isTop && this.#writable.has(origin.mount))
      throw refuse('inside a writable mount, a mount must be directly below the top');
    if (writable) this.#writable.add(mount);
    const isKnown = restored !== undefined && !restored.origin?.isWhole;
    this.isChanged ||= !isKnown;
    Object.assign(top, { origin: { mount, isTop: true }, uid: volume.ownerId, gid: volume.ownerId });
    if (!writable) await root.exclusively(() => this.adopt(top, root, root, isKnown));
    return top;
  }

  /** Those that were not given again become plain folders, if they need nothing of the host's. A store may lose a mount so. */
  closeTheRest(isFromStore: boolean): void {
    const { volume } = this;
    for (const [mount, top] of this.#restored) {
      if (!top.origin?.isWhole && (!isFromStore || this.#hasChanges(top)))
        throw invalid(
          `the snapshot or store holds changes to a mount at ${byteStringToText(mount)}, so the option mounts must give that`,
        );
      for (const inode of [top, ...this.#below(top).map(([, member]) => member)]) {
        const subfolders = [...(inode.entries?.values() ?? [])].filter((ino) => volume.get(ino).isDirectory).length;
        const around = volume.get(top.parent).origin;
        const origin = around && inode.isDirectory ? { mount: around.mount } : undefined;
        Object.assign(volume.edit(inode), { origin, bases: undefined }, inode.isDirectory && { nlink: 2 + subfolders });
      }
      this.isChanged = true;
    }
  }

  #make(mount: ByteString, refuse: (reason: string) => SandboxError): Inode {
    const { volume } = this;
    const folder = new Populator(volume, this.time).put(volume.root, { path: mount, mode: S_IFDIR | 0o755 });
    if (isErrno(folder)) throw refuse(describeErrno(folder).message);
    if (folder.origin?.isTop) throw refuse('another mount is there');
    const hasSystemFiles = this.#below(folder).some(([, { ino }]) => ino < FIRST_USER_INO);
    if (
      folder.ino === ROOT_INO ||
      folder.source ||
      hasSystemFiles ||
      /^\/(dev|proc)(\/|$)/.test(pathOf(volume, folder) as string)
    )
      throw refuse('the system needs that folder');
    return folder;
  }

  /**
   * Files that are there already stand over the host's. Those of the option `files` are changes to its present version,
   * while of a snapshot's nobody can say which version they came from.
   */
  async adopt(top: Inode, root: HostRoot, view: View, isKnown: boolean): Promise<void> {
    const { volume } = this;
    for (const [path, inode] of this.#below(top)) {
      const isGiven = inode.ctime === this.time;
      if (inode.isDirectory && !isKnown) volume.edit(inode).origin = { mount: top.origin?.mount as ByteString };
      if (inode.isDirectory || (isKnown && !isGiven) || top.bases?.has(path)) continue;
      const theirs = await view.entryAt(path).catch(() => undefined);
      if (theirs)
        volume.setBase(top, path, isGiven ? { stamp: stampOf(theirs) } : { stamp: UNKNOWN_STAMP, isContested: true });
      await root.pause();
    }
  }

  #hasChanges(top: Inode): boolean {
    return Boolean(top.bases?.size) || this.#below(top).some(([, inode]) => belongsOnHost(inode) && !isOnlyAWay(inode));
  }

  /** The sandbox's own files in a mount, less other mounts. */
  #below(top: Inode): [ByteString, Inode][] {
    const members: [ByteString, Inode][] = [['', top]];
    for (const [path, folder] of members)
      for (const [name, ino] of folder.entries ?? []) {
        const member = this.volume.get(ino);
        if (!member.origin?.isTop) members.push([joinPath(path, name), member]);
      }
    return members.slice(1);
  }
}

import { type ByteString, concatBytes, fromByteString } from '../../base/bytes.ts';
import { O_ACCMODE, O_APPEND, O_RDONLY, O_WRONLY } from '../../base/constants.ts';
import { BLOCKED, ENOENT, ENOSPC, type Errno, ESTALE, isErrno } from '../../base/errno.ts';
import { FileData } from '../../fs/file-data.ts';
import { type Inode, S_IFDIR, S_IFLNK, S_IFMT, S_IFREG } from '../../fs/inode.ts';
import type { Location } from '../../fs/locate.ts';
import {
  type Base,
  followsHost,
  type HostEntry,
  isOnHost,
  joinPath,
  type Origin,
  pathInMount,
} from '../../fs/mounted.ts';
import {
  digestOf,
  FOLDER_STAMP,
  hostHasChanged,
  isAsBase,
  MAX_DIGESTED_BYTES,
  stampOf,
  verdictOn,
} from '../../fs/versions.ts';
import type { Caller, OpenFile } from '../files/open-file.ts';
import { RegularFile } from '../files/volume-file.ts';
import { forgetChanges } from './forgetting.ts';
import { entryIn, type Known } from './host-view.ts';
import type { Applied, MountQuestions, Version } from './messages.ts';
import { Mount } from './mount.ts';
import { MountedFile } from './mounted-file.ts';

/** A mount whose changes stay in the sandbox, each with the version of the host's file from which it started. */
export class OrdinaryMount extends Mount {
  /** For each of the sandbox's own files, how many have it open for writing. */
  readonly #writers = new Map<number, number>();

  /** Fails an opening once, if both sides have changed the file. */
  contest({ directory }: Location, name: ByteString): Errno | 0 {
    const known = this.view.knownAt(directory, name);
    const path = known?.isConflict ? this.view.pathAt(directory, name) : undefined;
    if (path === undefined) return 0;
    (known as Known).isConflict = false;
    this.#setBase(path, { stamp: '', ...this.#baseAt(path), isContested: true });
    this.channel.send(this.spec.mount, 'contest', [joinPath(pathInMount(this.volume, directory), name)]);
    return ESTALE;
  }

  create(caller: Caller, { directory, name }: Location, mode: number): Errno | 0 {
    const isFolder = (mode & S_IFMT) === S_IFDIR;
    const wait =
      this.admitName(caller, directory, name, isFolder) || (isFolder ? 0 : this.#digestBase(caller, directory, name));
    if (!wait) this.promote(directory);
    return wait;
  }

  link(caller: Caller, inode: Inode, location: Location): Errno | 0 {
    const wait = this.bringIn(caller, inode) || this.create(caller, location, inode.mode);
    if (!wait && inode.type === S_IFLNK) this.#ownLink(inode);
    return wait;
  }

  remove(_caller: Caller, { directory, name, inode }: Location): Errno | 0 {
    this.promote(directory);
    this.#hide(directory, name, inode as Inode);
    this.#release(inode as Inode);
    return 0;
  }

  rename(caller: Caller, from: Location, to: Location): Errno | 0 {
    const { view, volume } = this;
    const inode = from.inode as Inode;
    const shown = view.pathOf(inode);
    const isSmall = inode.size <= MAX_DIGESTED_BYTES && volume.hasRoomFor(0, inode.size);
    const wait =
      this.admit(caller, () => this.#whatWouldMove(inode, to)) ||
      // A file that is read from the host would change or vanish with the host's.
      (isSmall ? this.bringIn(caller, inode) : 0) ||
      (inode.isDirectory ? 0 : this.#digestBase(caller, to.directory, to.name, to.inode));
    if (wait) return wait;
    if (to.inode) this.remove(caller, to);
    if (inode.type === S_IFLNK) this.#ownLink(inode);
    const isMoved = inode.origin?.movedFrom !== undefined;
    const isHosts = isOnHost(inode) || (inode.isDirectory && this.#showsHostFolder(from));
    this.promote(to.directory);
    this.promote(inode);
    if (!isMoved) this.#hide(from.directory, from.name, inode);
    const origin = volume.current(inode).origin as Origin;
    if (isMoved && shown === view.pathAt(to.directory, to.name)) {
      this.#release(inode);
      const own = Object.assign(volume.edit(inode), { origin: { ...origin, movedFrom: undefined } });
      if (followsHost(own)) this.#setBase(shown as ByteString, undefined);
    } else if (!isMoved && isHosts && shown !== undefined) {
      volume.edit(inode).origin = { ...origin, movedFrom: shown };
      this.#setBase(shown, { ...(this.#baseAt(shown) as Base), isMoved: true });
    } else if (!isMoved && inode.isDirectory) volume.edit(inode).origin = this.#detached(origin);
    if (inode.isDirectory) view.moved();
    return 0;
  }

  setAttributes(_caller: Caller, inode: Inode): Errno | 0 {
    if (inode.nlink > 0) this.promote(inode);
    return 0;
  }

  open(caller: Caller, inode: Inode, flags: number, truncate: boolean): OpenFile | Errno {
    const mounted = (present: Inode, handle: number): MountedFile => new MountedFile(flags, this, present, handle);
    if ((flags & O_ACCMODE) === O_RDONLY && !truncate)
      return isOnHost(inode) ? this.openToRead(caller, inode, mounted) : new RegularFile(flags, this.volume, inode);
    if (isOnHost(inode) && inode.nlink === 0) return ENOENT;
    const appends = !truncate && (flags & (O_ACCMODE | O_APPEND)) === (O_WRONLY | O_APPEND);
    if (appends && isOnHost(inode) && inode.size > MAX_DIGESTED_BYTES) {
      if (inode.origin?.movedFrom === undefined) this.#hide(this.volume.get(inode.parent), inode.name, inode);
      this.promote(inode);
      return this.writing(mounted(inode, this.nextHandle++));
    }
    const wait = truncate ? this.#leaveHost(caller, inode) : this.bringIn(caller, inode);
    if (wait) return wait;
    const file = new RegularFile(flags, this.volume, inode);
    if (truncate) file.resize(caller, 0);
    return this.writing(file);
  }

  saw(inode: Inode, entry: HostEntry): Errno | 0 {
    if (!isOnHost(inode)) return 0;
    if (this.volume.isCached(inode)) this.view.describe(inode, entry);
    else if (!inode.data?.size) this.track(inode, entry);
    else if (stampOf(entry) !== inode.origin?.stamp) {
      // What it was added to is gone.
      const path = joinPath(pathInMount(this.volume, this.volume.get(inode.parent)), inode.name);
      this.channel.send(this.spec.mount, 'contest', [path]);
      return ESTALE;
    }
    return 0;
  }

  override executable(caller: Caller, file: Inode): Inode | Errno {
    return file.data?.size ? this.bringIn(caller, file) || file : super.executable(caller, file);
  }

  bringIn(caller: Caller, inode: Inode): Errno | 0 {
    if (!isOnHost(inode)) return 0;
    const { volume, view } = this;
    const hostBytes = inode.origin?.hostBytes as number;
    if (!volume.hasRoomFor(0, hostBytes)) return ENOSPC;
    const path = inode.nlink > 0 ? view.pathOf(inode) : undefined;
    if (path === undefined) return ENOENT;
    return this.#take(caller, inode, path, volume.limits.bytes, (present, { entry, digest, bytes }) => {
      if (!isOnHost(present) || present.nlink === 0) return 0;
      const failure = this.saw(present, entry);
      if (failure || !bytes || !volume.hasRoomFor(0, bytes.length)) return failure || ENOSPC;
      const added = present.data as FileData;
      if (present.origin?.movedFrom === undefined)
        this.#setBase(path, { ...this.#baseAt(path), stamp: stampOf(entry), digest });
      this.promote(present);
      this.#detach(present);
      return volume.replaceContents(present, FileData.of(added.size ? concatBytes([bytes, added.toBytes()]) : bytes));
    });
  }

  /** After `apply` or `discard`. */
  forget(paths: readonly ByteString[], applied?: Applied, appliedAt = Infinity): void {
    // A file stays the sandbox's own if it has been written to since, or may yet be.
    const isInUse = (file: Inode): boolean =>
      this.#writers.has(file.ino) || (!followsHost(file) && file.ctime.sec * 1000 + file.ctime.nsec / 1e6 > appliedAt);
    forgetChanges(this.view, paths, applied, isInUse);
    this.channel.expire();
  }

  protected reconcile(caller: Caller, folder: Inode, name: ByteString, known: Known): Inode | undefined | Errno {
    const ours = this.view.ownMember(folder, name);
    const path = this.view.pathAt(folder, name) as ByteString;
    const base = this.#baseAt(path);
    const theirs = entryIn(known.found, name);
    if (ours?.isDirectory || known.isConflict || base?.isMoved || base?.isContested || !hostHasChanged(base, theirs))
      return ours;
    const needsDigest =
      theirs && (theirs.mode & S_IFMT) !== S_IFDIR && (ours || base?.digest) && !isAsBase(name, ours, base);
    // One that cannot be read counts as different.
    if (needsDigest && known.digest === undefined && this.#digest(caller, folder, name, false) === BLOCKED)
      return BLOCKED;
    const verdict = verdictOn(name, ours, base, theirs, known.digest || undefined);
    if (verdict === 'sandbox') this.#setBase(path, { ...base, stamp: stampOf(theirs as HostEntry) });
    known.isConflict = verdict === 'both' && (ours !== undefined || base?.stamp !== FOLDER_STAMP);
    if (verdict !== 'host') return ours;
    if (ours && this.#writers.has(ours.ino) && theirs && (theirs.mode & S_IFMT) === S_IFREG)
      return this.#reload(caller, ours, path);
    if (ours) this.view.drop(folder, name, ours);
    this.#setBase(path, undefined);
    return theirs && this.view.inodeFor(folder, known);
  }

  /** Whoever has it open for writing must go on with the host's new contents, unless a lock says that it relies on the old. */
  #reload(caller: Caller, ours: Inode, path: ByteString): Inode | Errno {
    if (this.channel.kernel.locks.count(ours.ino) > 0) return ours;
    const { ctime } = ours;
    const { volume, view } = this;
    return this.#take(caller, ours, path, volume.limits.bytes, (present, { entry, digest, bytes }, epoch) => {
      if (present.ctime !== ctime || present.nlink === 0) return 0;
      const failure = bytes ? volume.replaceContents(present, FileData.of(bytes)) : ENOSPC;
      if (failure) return failure;
      Object.assign(volume.edit(present), { mode: entry.mode, mtime: entry.mtime, ctime: entry.ctime });
      this.#setBase(path, { stamp: stampOf(entry), digest });
      view.record(volume.get(present.parent), entry.name, entry, epoch);
      return 0;
    });
  }

  #baseAt(path: ByteString): Base | undefined {
    return this.view.top.bases?.get(path);
  }

  #setBase(path: ByteString, base: Base | undefined): void {
    this.volume.setBase(this.view.top, path, base);
  }

  #take(
    caller: Caller,
    held: Inode,
    path: ByteString,
    maxBytes: number,
    use: (present: Inode, version: Version, epoch: number) => Errno | 0,
    isBase = true,
  ): Errno {
    const { channel, volume } = this;
    const { mount } = this.spec;
    return channel.await(caller, `take ${mount} ${path} ${maxBytes > 0}`, (finish, epoch) => {
      volume.hold(held);
      channel.send(mount, 'take', [path, maxBytes, isBase], (answer) => {
        // Whatever the host now has there is looked up again.
        if (answer === ENOENT) channel.expire();
        const failure = isErrno(answer) ? answer : use(volume.current(held), answer, epoch);
        volume.release(held);
        finish(failure);
      });
    });
  }

  /** Has the host's digest put with what is known of a name. */
  #digest(caller: Caller, folder: Inode, name: ByteString, isBase: boolean): Errno {
    const { view } = this;
    const record = (present: Inode, { entry, digest }: Version, epoch: number): Errno | 0 => {
      if (present.nlink > 0) view.record(present, name, entry, epoch).digest = digest;
      return 0;
    };
    return this.#take(caller, folder, view.pathAt(folder, name) as ByteString, 0, record, isBase);
  }

  /** Before a file takes the place of the host's: that may be a rewrite which changes nothing. */
  #digestBase(caller: Caller, folder: Inode, name: ByteString, replaced?: Inode): Errno | 0 {
    const path = this.view.pathAt(folder, name);
    const known = this.view.knownAt(folder, name);
    const theirs = known && entryIn(known.found, name);
    if (path === undefined || !known || !theirs || (theirs.mode & S_IFMT) === S_IFDIR) return 0;
    const base = this.#baseAt(path);
    const isOriginal = base ? !hostHasChanged(base, theirs) && !base.isMoved : replaced && followsHost(replaced);
    if (!isOriginal || base?.digest !== undefined) return 0;
    // A file that cannot be read can still be replaced.
    const wait = known.digest === undefined && theirs.mode & 0o400 ? this.#digest(caller, folder, name, true) : 0;
    if (wait === BLOCKED) return wait;
    this.#setBase(path, { ...base, stamp: stampOf(theirs), digest: known.digest ?? '' });
    return 0;
  }

  /** For a file that is about to be emptied. */
  #leaveHost(caller: Caller, inode: Inode): Errno | 0 {
    if (!isOnHost(inode)) return 0;
    const folder = this.volume.get(inode.parent);
    const wait = inode.origin?.movedFrom === undefined ? this.#digestBase(caller, folder, inode.name, inode) : 0;
    if (wait) return wait;
    if (inode.origin?.movedFrom === undefined) this.#hide(folder, inode.name, inode);
    this.promote(inode);
    this.#detach(inode);
    return 0;
  }

  #ownLink(link: Inode): void {
    const path = followsHost(link) ? this.view.pathOf(link) : undefined;
    if (path === undefined) return;
    this.#hide(this.volume.get(link.parent), link.name, link);
    const base = this.#baseAt(path);
    if (base) this.#setBase(path, { ...base, digest: digestOf(link.name, link.mode, fromByteString(link.target)) });
    this.promote(link);
    this.#detach(link);
  }

  /** Notes which version of the host's is no longer shown at a name, if `shown` was the host's. */
  #hide(folder: Inode, name: ByteString, shown: Inode): void {
    const path = this.view.pathAt(folder, name);
    if (path === undefined || shown.origin?.movedFrom !== undefined || !(followsHost(shown) || shown.isDirectory))
      return;
    const theirs = entryIn(this.view.knownAt(folder, name)?.found, name);
    const stamp = theirs ? stampOf(theirs) : followsHost(shown) && (shown.origin?.stamp ?? stampOf(shown));
    if (stamp && !this.#baseAt(path)) this.#setBase(path, { stamp });
    this.promote(folder);
    this.volume.mention(folder, name);
    if (shown.isDirectory) this.view.moved();
  }

  /** The place from which an inode was moved is free again. */
  #release({ origin }: Inode): void {
    const base = origin?.movedFrom === undefined ? undefined : this.#baseAt(origin.movedFrom);
    if (!base) return;
    this.#setBase(origin?.movedFrom as ByteString, { ...base, isMoved: undefined });
    this.view.moved();
  }

  /** It no longer reads anything from the host. */
  #detach(inode: Inode): void {
    this.#release(inode);
    this.volume.edit(inode).origin = this.#detached(inode.origin as Origin);
  }

  #detached({ mount, number }: Origin): Origin {
    return { mount, number };
  }

  #showsHostFolder({ directory, name, inode }: Location): boolean {
    const path = this.view.pathAt(directory, name);
    const theirs = entryIn(this.view.knownAt(directory, name)?.found, name);
    const isFolder = theirs ? (theirs.mode & S_IFMT) === S_IFDIR : this.volume.isCached(inode as Inode);
    return path !== undefined && isFolder && !this.#baseAt(path);
  }

  /** Notes a file that has been opened for writing. */
  writing(file: OpenFile): OpenFile {
    const { ino } = file.inode;
    const count = (change: number): void => {
      const writers = (this.#writers.get(ino) ?? 0) + change;
      if (writers > 0) this.#writers.set(ino, writers);
      else this.#writers.delete(ino);
    };
    count(1);
    file.whenClosed(() => count(-1));
    return file;
  }

  #whatWouldMove(inode: Inode, to: Location): Parameters<MountQuestions['admit']> {
    const destination = joinPath(pathInMount(this.volume, to.directory), to.name);
    const members: [Inode, ByteString][] = [[inode, destination]];
    const moves: [ByteString, ByteString][] = [];
    for (const [member, path] of members) {
      const shown =
        member.isDirectory && (member === inode || member.origin?.movedFrom) ? this.view.pathOf(member) : undefined;
      if (shown !== undefined) moves.push([shown, path]);
      for (const [name, ino] of member.entries ?? []) members.push([this.volume.get(ino), joinPath(path, name)]);
    }
    return [members.map(([member, path]) => (member.isDirectory ? `${path}/` : path)), moves];
  }
}

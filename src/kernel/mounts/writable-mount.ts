import type { ByteString } from '../../base/bytes.ts';
import { O_ACCMODE, O_APPEND, O_EXCL, O_RDONLY, O_TRUNC } from '../../base/constants.ts';
import { ENOENT, ENOSPC, EPERM, type Errno, isErrno } from '../../base/errno.ts';
import { type Inode, PERMISSION_BITS, S_IFDIR, S_IFLNK, S_IFMT, S_IFREG, type Timestamp } from '../../fs/inode.ts';
import type { Location } from '../../fs/locate.ts';
import { belongsOnHost, type HostEntry } from '../../fs/mounted.ts';
import type { Caller, OpenFile } from '../files/open-file.ts';
import type { Request } from './channel.ts';
import type { Edit } from './host-view.ts';
import type { Access, Attributes, Changed, Handle, Opening } from './messages.ts';
import { Mount } from './mount.ts';
import type { MountedFile } from './mounted-file.ts';
import { WrittenFile } from './written-file.ts';

function accessFor(flags: number): Access {
  if ((flags & O_ACCMODE) === O_RDONLY) return 'read';
  return flags & O_APPEND ? 'append' : 'write';
}

/** A mount whose changes are made on the host, in order. The sandbox keeps only its pipes and sockets. */
export class WritableMount extends Mount {
  /** What it has grown by since the last call began, which the sandbox's limits bound. */
  readonly growth = { bytes: 0, files: 0 };
  #lastClosed: { readonly request: Request; readonly file: MountedFile; readonly epoch: number } | undefined;
  #lastWrite: { readonly request: Request; readonly handle: Handle; end: number | undefined } | undefined;

  create(caller: Caller, location: Location, mode: number, target: ByteString): Errno | 0 {
    const { directory, name } = location;
    const type = mode & S_IFMT;
    if (type !== S_IFREG && type !== S_IFDIR && type !== S_IFLNK) return this.#keepHere(caller, location);
    if (type === S_IFREG) return this.createAndOpen(caller, location, O_RDONLY, mode, O_EXCL);
    return (
      this.#mayAddFile(caller) ||
      this.#change(caller, directory, name, (path, done) => {
        const { mount } = this.spec;
        const time = caller.now();
        this.growth.files++;
        if (type === S_IFLNK) this.channel.send(mount, 'symlink', [path, target, time], done, caller);
        else this.channel.send(mount, 'mkdir', [path, mode & PERMISSION_BITS, time], done, caller);
      })
    );
  }

  /** `how` has the flags that matter only while opening. */
  createAndOpen(caller: Caller, { directory, name }: Location, flags: number, mode: number, how: number): Errno {
    const [truncate, exclusive] = [O_TRUNC, O_EXCL].map((flag) => (how & flag) !== 0);
    const opening = { access: accessFor(flags), truncate, mode: mode & PERMISSION_BITS, exclusive };
    return this.#mayAddFile(caller) || this.#openToWrite(caller, directory, name, flags, opening);
  }

  link(): Errno {
    return EPERM;
  }

  remove(caller: Caller, { directory, name, inode }: Location): Errno | 0 {
    const victim = inode as Inode;
    if (!belongsOnHost(victim)) return 0;
    const removed = (): void => {
      this.#shrink(victim);
      this.#dropOwn(directory, name);
    };
    const { isDirectory } = victim;
    return this.#change(
      caller,
      directory,
      name,
      (path, done) => this.channel.send(this.spec.mount, 'remove', [path, isDirectory, caller.now()], done, caller),
      removed,
    );
  }

  rename(caller: Caller, from: Location, to: Location, mayReplace: boolean): Errno | 0 {
    const { view, volume } = this;
    const inode = from.inode as Inode;
    if (!belongsOnHost(inode)) {
      // The host's file would show again once the pipe had gone.
      if (to.inode && belongsOnHost(to.inode)) return EPERM;
      return this.#keepHere(caller, to);
    }
    const source = view.pathAt(from.directory, from.name);
    if (source === undefined) return ENOENT;
    const moved = (entry: HostEntry | undefined, epoch: number): void => {
      const [left, entered, present] = [from.directory, to.directory, inode].map((held) => volume.current(held));
      const name = entry?.name ?? to.name;
      if (to.inode) this.#shrink(to.inode);
      this.#dropOwn(entered, name);
      const known = view.knownAt(left, from.name);
      if (known) known.ino = 0;
      view.recordChange(left, from.name, undefined, epoch);
      view.recordChange(entered, name, undefined, epoch);
      if (present.nlink === 0) return;
      if (!volume.isCached(present)) {
        this.promote(entered);
        volume.setEntry(left, from.name, 0);
        volume.setEntry(entered, name, present.ino);
      }
      Object.assign(volume.edit(present), { parent: entered.ino, name });
      view.recordChange(entered, name, entry, epoch).ino = present.ino;
      if (present.isDirectory) view.moved();
    };
    return this.#change(
      caller,
      to.directory,
      to.name,
      (path, done) =>
        this.channel.send(this.spec.mount, 'rename', [source, path, mayReplace, caller.now()], done, caller),
      moved,
      [from.directory, inode],
    );
  }

  setAttributes(caller: Caller, inode: Inode, attributes: (now: Timestamp) => Attributes): Errno | 0 {
    if (inode.nlink === 0 || (!belongsOnHost(inode) && inode.ino !== this.spec.ino)) return 0;
    const isTop = inode.ino === this.spec.ino;
    const set = (entry: HostEntry | undefined): void => {
      if (entry && !this.volume.isCached(inode)) this.#describeFolder(inode, entry, true);
    };
    return this.#change(
      caller,
      isTop ? inode : this.volume.get(inode.parent),
      isTop ? '' : inode.name,
      (path, done) => {
        const now = caller.now();
        this.channel.send(this.spec.mount, 'setAttributes', [path, attributes(now), now], done, caller);
      },
      set,
      [inode],
    );
  }

  open(caller: Caller, inode: Inode, flags: number, truncate: boolean): OpenFile | Errno {
    const access = accessFor(flags);
    if ((access === 'read' && !truncate) || inode.nlink === 0)
      return this.openToRead(caller, inode, (present, handle) => new WrittenFile(flags, this, present, handle));
    const refusal = this.channel.mayChange(caller);
    if (refusal) return refusal;
    this.forgetProgram(inode);
    const file = access === 'append' || truncate ? this.#openAgain(inode, flags) : undefined;
    if (!file) return this.#openToWrite(caller, this.volume.get(inode.parent), inode.name, flags, { access, truncate });
    if (truncate) file.resize(caller, 0);
    return file;
  }

  saw(inode: Inode, entry: HostEntry): Errno | 0 {
    this.view.describe(inode, entry);
    return 0;
  }

  bringIn(): Errno | 0 {
    return 0;
  }

  override closed(file: MountedFile): void {
    super.closed(file);
    const request = this.channel.last;
    if (request && file.writable) this.#lastClosed = { request, file, epoch: this.channel.epoch };
  }

  /** Sends bytes for a file, or with none its new size, without waiting. Without an offset, they go at the end. */
  edit(caller: Caller, file: MountedFile, offset: number | undefined, bytes?: Uint8Array): Errno | 0 {
    const { channel, volume } = this;
    const { inode, handle } = file;
    const { size } = inode;
    const end = bytes ? Math.max(size, (offset ?? size) + bytes.length) : (offset as number);
    // Holes take no room.
    const grown = bytes ? Math.min(bytes.length, end - size) : Math.min(0, end - size);
    if (grown > 0 && this.growth.bytes + grown > channel.kernel.limits.fsBytes) return ENOSPC;
    this.growth.bytes += grown;
    const time = caller.now();
    const last = this.#lastWrite;
    if (bytes && last && last.request === channel.last && last.handle === handle && last.end === offset) {
      last.request.parts?.push(bytes);
      last.request.args[3] = time;
      channel.weigh(last.request, bytes.length);
    } else this.#sendEdit(caller, file, offset, bytes, time);
    if (bytes && this.#lastWrite) this.#lastWrite.end = offset === undefined ? offset : offset + bytes.length;
    for (const other of this.files.get(inode.ino) ?? []) other.follow({ offset, parts: bytes && [bytes] });
    const own = volume.edit(inode);
    own.origin = { ...(own.origin as NonNullable<Inode['origin']>), hostBytes: end };
    own.mtime = own.ctime = time;
    this.forgetProgram(inode);
    return 0;
  }

  protected reconcile(_caller: Caller, folder: Inode, name: ByteString): Inode | undefined {
    return this.view.ownMember(folder, name);
  }

  #sendEdit(
    caller: Caller,
    file: MountedFile,
    offset: number | undefined,
    bytes: Uint8Array | undefined,
    time: Timestamp,
  ): void {
    const { channel, view, volume } = this;
    const { inode, handle } = file;
    const edit = { offset, parts: bytes && [bytes] };
    const edits: Edit[] = view.unanswered.get(inode.ino) ?? [];
    edits.push(edit);
    view.unanswered.set(inode.ino, edits);
    volume.hold(inode);
    const done = (answer: HostEntry | Errno): void => {
      edits.shift();
      if (edits.length === 0) view.unanswered.delete(inode.ino);
      if (!isErrno(answer)) view.describe(inode, answer);
      volume.release(inode);
    };
    if (!bytes) {
      channel.send(this.spec.mount, 'truncate', [handle, offset as number, time], done, caller);
      return;
    }
    const request = channel.send(this.spec.mount, 'write', [handle, offset, bytes, time], done, caller);
    request.parts = edit.parts;
    channel.weigh(request, bytes.length);
    this.#lastWrite = { request, handle, end: undefined };
  }

  /** A loop of `echo >> log` keeps one handle, and so need not wait for the host at each turn. */
  #openAgain(inode: Inode, flags: number): WrittenFile | undefined {
    const { request, file, epoch } = this.#lastClosed ?? {};
    const isSame = file?.inode === inode && accessFor(file.flags) === accessFor(flags) && epoch === this.channel.epoch;
    if (!isSame || request !== this.channel.last) return undefined;
    this.channel.withdrawLast();
    return new WrittenFile(flags, this, inode, file.handle);
  }

  #openToWrite(caller: Caller, folder: Inode, name: ByteString, flags: number, opening: Opening): Errno {
    const { channel, view, volume } = this;
    const path = view.pathAt(folder, name);
    if (path === undefined) return ENOENT;
    return this.opening(caller, opening.mode !== undefined, (done, epoch) => {
      const handle = this.nextHandle++;
      const before = volume.cached.get(view.knownAt(folder, name)?.ino ?? 0);
      if (opening.mode !== undefined) this.growth.files++;
      if (opening.truncate) this.growth.bytes -= before?.size ?? 0;
      volume.hold(folder);
      const answered = (answer: Changed | Errno): void => {
        const present = volume.current(folder);
        if (isErrno(answer)) done(this.#failed(answer));
        else {
          const entry = answer.entry as HostEntry;
          const inode = view.inodeFor(present, view.recordChange(present, entry.name, entry, epoch));
          if (opening.truncate) for (const other of this.files.get(inode.ino) ?? []) other.follow({ offset: 0 });
          if (answer.folders[0]) this.#describeFolder(present, answer.folders[0]);
          const file = new WrittenFile(flags, this, inode, handle);
          file.keep(0, new Uint8Array(0), entry.size === 0, epoch);
          done(file);
        }
        volume.release(folder);
      };
      this.openTheUnopened();
      channel.send(this.spec.mount, 'openToWrite', [handle, path, opening, caller.now()], answered, caller);
    });
  }

  /** Has the host change what is at a name. `after` runs before its answer is recorded. */
  #change(
    caller: Caller,
    folder: Inode,
    name: ByteString,
    send: (path: ByteString, done: (answer: Changed | Errno) => void) => void,
    after?: (entry: HostEntry | undefined, epoch: number) => void,
    others: readonly Inode[] = [],
  ): Errno {
    const { channel, view, volume } = this;
    const path = view.pathAt(folder, name);
    if (path === undefined) return ENOENT;
    const held = [folder, ...others];
    return (
      channel.mayChange(caller) ||
      channel.once(caller, true, (finish, epoch) => {
        for (const inode of held) volume.hold(inode);
        send(path, (answer) => {
          if (!isErrno(answer)) {
            after?.(answer.entry, epoch);
            if (name !== '') view.recordChange(volume.current(folder), name, answer.entry, epoch);
            for (const [at, entry] of answer.folders.entries()) this.#describeFolder(held[at], entry);
          }
          for (const inode of held) volume.release(inode);
          finish(isErrno(answer) ? this.#failed(answer) : 0);
        });
      })
    );
  }

  /** The host's folder was not as the kernel thought. */
  #failed(errno: Errno): Errno {
    this.channel.expire();
    return errno;
  }

  #describeFolder(folder: Inode, entry: HostEntry, withMode = false): void {
    const present = this.volume.current(folder);
    if (this.volume.isCached(present)) this.view.describe(present, entry);
    else
      Object.assign(
        this.volume.edit(present),
        { mtime: entry.mtime, ctime: entry.ctime },
        withMode && { mode: entry.mode },
      );
  }

  /** For a pipe or a socket. */
  #keepHere(caller: Caller, { directory, name }: Location): Errno | 0 {
    const wait = this.admitName(caller, directory, name, false);
    if (!wait) this.promote(directory);
    return wait;
  }

  #mayAddFile(caller: Caller): Errno | 0 {
    return this.channel.mayChange(caller) || (this.growth.files < this.channel.kernel.limits.files ? 0 : ENOSPC);
  }

  #shrink(removed: Inode): void {
    this.growth.files--;
    if (removed.data) this.growth.bytes -= removed.size;
  }

  #dropOwn(folder: Inode, name: ByteString): void {
    const present = this.volume.current(folder);
    const ours = this.view.ownMember(present, name);
    if (ours) this.view.drop(present, name, ours);
  }
}

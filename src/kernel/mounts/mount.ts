import { type ByteString, NO_BYTES, toByteString } from '../../base/bytes.ts';
import { ENOENT, ENOMEM, type Errno, isErrno } from '../../base/errno.ts';
import { FileData } from '../../fs/file-data.ts';
import { Inode, type Timestamp } from '../../fs/inode.ts';
import type { Location } from '../../fs/locate.ts';
import { belongsOnHost, followsHost, type HostEntry, joinPath, pathInMount } from '../../fs/mounted.ts';
import { stampOf } from '../../fs/versions.ts';
import type { Volume } from '../../fs/volume.ts';
import type { Caller, OpenFile } from '../files/open-file.ts';
import type { Channel } from './channel.ts';
import { entryIn, HostView, type Known } from './host-view.ts';
import { Lookups } from './lookups.ts';
import type { Attributes, Block, MountQuestions, MountSpec } from './messages.ts';
import { FIRST_BLOCK_BYTES, type MountedFile } from './mounted-file.ts';
import { ReadAhead } from './read-ahead.ts';

/** What is kept of the mounted files that have been executed. */
const MAX_PROGRAM_BYTES = 128 * 1024 * 1024;
/** A smaller one is read again in each epoch, since it can be rewritten within one tick of the host's clock. */
const SCRIPT_BYTES = 64 * 1024;

/** What both kinds of mount do alike: finding the host's files, and reading them. */
export abstract class Mount {
  readonly view: HostView;
  protected readonly volume: Volume;
  protected readonly lookups: Lookups;
  protected readonly files = new Map<number, Set<MountedFile>>();
  protected nextHandle = 1;
  readonly #readAhead: ReadAhead;
  readonly #unopened = new Set<MountedFile>();
  readonly #programs = new Map<number, { readonly copy: Inode; readonly stamp: string; readonly epoch: number }>();

  constructor(
    readonly channel: Channel,
    readonly spec: MountSpec,
  ) {
    this.volume = channel.kernel.volume;
    this.view = new HostView(this.volume, spec, channel.kernel.deterministic);
    this.lookups = new Lookups(channel, this.view);
    this.#readAhead = new ReadAhead(channel, this.view);
  }

  /** These answer zero if the volume is to make the change. */
  abstract create(caller: Caller, location: Location, mode: number, target: ByteString): Errno | 0;
  abstract link(caller: Caller, inode: Inode, location: Location): Errno | 0;
  abstract remove(caller: Caller, location: Location): Errno | 0;
  abstract rename(caller: Caller, from: Location, to: Location, mayReplace: boolean): Errno | 0;
  abstract setAttributes(caller: Caller, inode: Inode, attributes: (now: Timestamp) => Attributes): Errno | 0;
  /** For a regular file that exists. */
  abstract open(caller: Caller, inode: Inode, flags: number, truncate: boolean): OpenFile | Errno;
  /** The host has described a file that is open. */
  abstract saw(inode: Inode, entry: HostEntry): Errno | 0;
  /** Gives the sandbox its own copy of all of a file. */
  abstract bringIn(caller: Caller, inode: Inode): Errno | 0;
  /** For a name that the sandbox has changed, as the host may have too. Undefined if neither has anything there. */
  protected abstract reconcile(
    caller: Caller,
    folder: Inode,
    name: ByteString,
    known: Known,
  ): Inode | undefined | Errno;

  find(caller: Caller, folder: Inode, name: ByteString, rest: ByteString): Inode | undefined | Errno {
    const { view } = this;
    const ours = this.view.ownMember(folder, name);
    const { path } = view.of(folder);
    if (path === undefined || (ours && (!belongsOnHost(ours) || ours.origin?.movedFrom !== undefined))) return ours;
    const known = this.lookups.look(caller, folder, name, rest);
    if (isErrno(known)) return known;
    const { found } = known;
    if (isErrno(found)) return ours ?? found;
    if (!ours && found && found.name !== name) return this.find(caller, folder, found.name, rest);
    const isBased = view.top.bases?.has(joinPath(path, name));
    if (ours && followsHost(ours) && (!isBased || ours.isDirectory)) return this.#follow(folder, ours, known);
    if (ours || isBased) return this.reconcile(caller, folder, name, known);
    return found && view.inodeFor(folder, known);
  }

  /** Sorted. Looking one up may still find nothing. */
  namesIn(caller: Caller, folder: Inode): ByteString[] | Errno {
    const { path } = this.view.of(folder);
    const theirs = path === undefined ? [] : this.lookups.list(caller, folder);
    if (isErrno(theirs)) return theirs;
    const { bases } = this.view.top;
    const ours = folder.entries as Map<ByteString, number>;
    if (this.volume.isCached(folder) && !bases?.size) return [...theirs];
    const names = [...ours.keys()];
    for (const name of theirs) {
      const isHidden = !ours.has(name) && bases?.has(joinPath(path as ByteString, name));
      const shown = isHidden ? this.find(caller, folder, name, '') : !ours.has(name);
      if (isErrno(shown)) return shown;
      if (shown) names.push(name);
    }
    return names.sort();
  }

  spelling({ directory, name, inode }: Location): ByteString {
    const found = inode && !directory.entries?.has(name) ? this.view.knownAt(directory, name)?.found : undefined;
    return typeof found === 'object' ? found.name : name;
  }

  /** A file with its contents, to be executed and not changed. */
  executable(caller: Caller, file: Inode): Inode | Errno {
    const { channel } = this;
    const kept = this.#programs.get(file.ino);
    const isLarge = file.size > SCRIPT_BYTES && kept?.stamp === stampOf(file);
    if (kept && (isLarge || kept.epoch >= channel.horizon(caller))) return kept.copy;
    const path = this.view.pathOf(file);
    if (path === undefined) return ENOENT;
    return channel.await(caller, `program ${file.ino}`, (finish, epoch) =>
      channel.send(this.spec.mount, 'take', [path, MAX_PROGRAM_BYTES, false], (answer) => {
        if (isErrno(answer)) return finish(answer);
        const { entry, bytes } = answer;
        if (!bytes) return finish(ENOMEM);
        let total = bytes.length;
        for (const { copy } of this.#programs.values()) total += copy.size;
        if (total > MAX_PROGRAM_BYTES) this.#programs.clear();
        const copy = Object.assign(new Inode(file.ino, entry.mode, file.uid, entry.mtime), {
          data: FileData.of(bytes),
        });
        // The same copy keeps what has been compiled from it.
        const isSame =
          kept?.copy.size === bytes.length && bytes.length <= SCRIPT_BYTES && textOf(kept.copy) === toByteString(bytes);
        this.#programs.set(file.ino, { copy: isSame ? kept.copy : copy, stamp: stampOf(entry), epoch });
        finish(0);
      }),
    );
  }

  /** The file's contents may be about to change. */
  forgetProgram(file: Inode): void {
    this.#programs.delete(file.ino);
  }

  opened(file: MountedFile): void {
    const { ino } = file.inode;
    this.files.set(ino, (this.files.get(ino) ?? new Set<MountedFile>()).add(file));
  }

  closed(file: MountedFile): void {
    const { ino } = file.inode;
    if (this.files.get(ino)?.delete(file) && this.files.get(ino)?.size === 0) this.files.delete(ino);
    if (!this.#unopened.delete(file)) this.channel.send(this.spec.mount, 'close', [file.handle]);
  }

  /** Most small files are closed before the host next hears from the kernel, and so never need a handle. */
  openTheUnopened(): void {
    for (const { handle, unopened } of this.#unopened)
      if (unopened) this.channel.send(this.spec.mount, 'reopen', [handle, ...unopened]);
    this.#unopened.clear();
  }

  /** Only the host knows what `exclude` matches. */
  protected admit(caller: Caller, what: () => Parameters<MountQuestions['admit']>): Errno | 0 {
    if (!this.spec.excludes) return 0;
    const call = caller.continuedCall();
    call.admission ??= `admit ${this.spec.mount} ${this.nextHandle++}`;
    if (typeof call.admission !== 'string') return call.admission;
    return this.channel.await(caller, call.admission, (finish) =>
      this.channel.send(this.spec.mount, 'admit', what(), (refusal) => {
        call.admission = refusal ?? 0;
        finish(0);
      }),
    );
  }

  protected admitName(caller: Caller, folder: Inode, name: ByteString, isFolder: boolean): Errno | 0 {
    return this.admit(caller, () => [[joinPath(pathInMount(this.volume, folder), name) + (isFolder ? '/' : '')]]);
  }

  /** Makes a cached inode the sandbox's own, with the folders above it. It goes on following the host. */
  protected promote(inode: Inode): void {
    const { volume } = this;
    const chain: Inode[] = [];
    for (let at = inode; volume.isCached(at); at = volume.get(at.parent)) chain.push(at);
    for (const at of chain.reverse()) {
      if (at.data) at.origin = { ...(at.origin as NonNullable<Inode['origin']>), stamp: stampOf(at) };
      volume.promote(at);
      volume.setEntry(volume.get(at.parent), at.name, at.ino);
    }
  }

  /** Brings a file of the sandbox's own, whose contents are the host's, up to date. */
  protected track(ours: Inode, theirs: HostEntry): void {
    const origin = ours.origin as NonNullable<Inode['origin']>;
    const stamp = ours.data && stampOf(theirs);
    const isNewer = ours.data ? stamp !== origin.stamp : theirs.mtime.sec > ours.mtime.sec;
    if (!isNewer && theirs.mode === origin.mode) return;
    const own = this.volume.edit(ours);
    if (own.mode === origin.mode && origin.movedFrom === undefined) own.mode = theirs.mode;
    own.origin = own.data
      ? { ...origin, mode: theirs.mode, hostBytes: theirs.size, stamp }
      : { ...origin, mode: theirs.mode };
    if (isNewer) Object.assign(own, { atime: theirs.mtime, mtime: theirs.mtime, ctime: theirs.ctime });
  }

  /** `make` gives the open file, for an inode and a handle. */
  protected openToRead(
    caller: Caller,
    inode: Inode,
    make: (inode: Inode, handle: number) => MountedFile,
  ): OpenFile | Errno {
    const { channel, view } = this;
    const { mount } = this.spec;
    // Through /dev/fd, a file is reached without its name being looked up.
    const folder: Inode | undefined = this.volume.get(inode.parent);
    const isNamed = this.volume.isCached(inode) && inode.nlink > 0 && folder && view.of(folder).path !== undefined;
    const looked = isNamed && this.files.has(inode.ino) ? this.lookups.look(caller, folder, inode.name, '') : undefined;
    if (isErrno(looked)) return looked;
    const sibling = inode.nlink === 0 ? this.files.get(inode.ino)?.values().next().value : undefined;
    const path = inode.nlink > 0 ? view.pathOf(inode) : undefined;
    if (path === undefined && !sibling) return ENOENT;
    if (this.#readAhead.isOnItsWay(inode)) return channel.awaitBatch(caller);
    const horizon = channel.horizon(caller);
    const bytes = this.#readAhead.take(inode, horizon);
    const known = bytes && view.knownAt(this.volume.get(inode.parent), inode.name);
    const entry = known && entryIn(known.found, inode.name);
    if (bytes && entry) return this.#withBlock(make(inode, this.nextHandle++), { entry, bytes }, path, horizon);

    return this.opening(caller, false, (done, epoch) => {
      const handle = this.nextHandle++;
      this.volume.hold(inode);
      const answered = (answer: Block | Errno): void => {
        const present = isErrno(answer) ? answer : this.#inodeOpened(this.volume.current(inode), answer.entry, epoch);
        const file = isErrno(present) ? present : make(present, handle);
        if (isErrno(present)) channel.send(mount, 'close', [handle]);
        done(isErrno(file) ? file : this.#withBlock(file, answer as Block, path, epoch));
        this.volume.release(inode);
      };
      if (sibling) {
        this.openTheUnopened();
        channel.send(mount, 'duplicate', [handle, sibling.handle], answered);
        return;
      }
      channel.send(mount, 'open', [handle, path as ByteString, FIRST_BLOCK_BYTES], answered);
      this.#readAhead.guessAfter(inode, epoch);
    });
  }

  /** An opening that the host must answer. The call finds the file in `opening` when it is made again. */
  protected opening(
    caller: Caller,
    changesNames: boolean,
    start: (done: (file: OpenFile | Errno) => void, epoch: number) => void,
  ): Errno {
    return this.channel.once(caller, changesNames, (finish, epoch) => {
      const call = caller.continuedCall();
      start((file) => {
        if (isErrno(file)) return finish(file);
        file.retain();
        if (!call.ended) call.opening = file;
        else file.release();
        finish(0);
      }, epoch);
    });
  }

  /** The host may have put another file there since it was looked up. */
  #inodeOpened(inode: Inode, entry: HostEntry, epoch: number): Inode | Errno {
    const folder: Inode | undefined = this.volume.get(inode.parent);
    if (!this.volume.isCached(inode) || inode.nlink === 0 || !folder) return this.saw(inode, entry) || inode;
    return this.view.inodeFor(folder, this.view.record(folder, entry.name, entry, epoch));
  }

  #withBlock(
    file: MountedFile,
    { entry, bytes }: Block,
    path: ByteString | undefined,
    epoch: number,
  ): OpenFile | Errno {
    const isWhole = path !== undefined && bytes.length < FIRST_BLOCK_BYTES;
    if (isWhole) {
      file.unopened = [path, entry.id];
      this.#unopened.add(file);
    }
    if (file.keep(0, file.readable ? bytes : NO_BYTES, isWhole && file.readable, epoch)) return file;
    file.retain().release();
    return ENOMEM;
  }

  #follow(folder: Inode, ours: Inode, known: Known): Inode | undefined {
    const theirs = entryIn(known.found, ours.name);
    const isSameKind = theirs !== undefined && (theirs.mode ^ ours.mode) >> 12 === 0 && theirs.target === ours.target;
    if (isSameKind) this.track(ours, theirs);
    if (isSameKind || ours.entries?.size) return this.volume.current(ours);
    this.view.drop(folder, ours.name, ours);
    return theirs && this.view.inodeFor(folder, known);
  }
}

const textOf = (file: Inode): ByteString => toByteString((file.data as FileData).toBytes());

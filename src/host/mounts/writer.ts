import type { ByteString } from '../../base/bytes.ts';
import { S_IFLNK, S_IFMT, S_ISGID, S_ISVTX, type Timestamp } from '../../fs/inode.ts';
import { folderOf, type HostEntry, joinPath, nameOf } from '../../fs/mounted.ts';
import type { Attributes, Changed, Handle, MountChanges, Opening } from '../../kernel/mounts/messages.ts';
import { codeOf, failure, type HostFolder, STEP_BYTES } from './backend.ts';
import { ChangeLog } from './change-log.ts';
import { type HostRoot, hidden, isFile, isFolder } from './host-root.ts';
import type { HeldFile, OpenFiles } from './open-files.ts';
import type { Kept } from './past-view.ts';
import type { Later } from './reader.ts';

/** Set-user-ID and set-group-ID never reach the host, though a folder may keep the latter. */
export function permissionsFor(mode: number, present: HostEntry | undefined): number {
  return mode & (isFolder(present) ? 0o777 | S_ISVTX | ((present as HostEntry).mode & S_ISGID) : 0o777);
}

/** Only a file's owner may set its times, and after a write or a plain `touch` the host's own are as good. */
function unlessNotOwner(error: unknown): void {
  if (codeOf(error) !== 'EPERM') throw error;
}

interface Witness {
  beforeChange(path: ByteString, kept: Kept): Promise<void>;
  /** Gets each path that has changed. */
  readonly touched: Set<ByteString>;
}

/** Makes one sandbox's changes to a writable mount, each as the system call that it stands for. */
export class MountWriter implements Later<Omit<MountChanges, 'contest'>> {
  readonly log = new ChangeLog();

  constructor(
    readonly root: HostRoot,
    readonly files: OpenFiles,
    readonly deterministic: boolean,
    readonly witness: Witness,
  ) {}

  async openToWrite(handle: Handle, given: ByteString, opening: Opening, time: Timestamp): Promise<Changed> {
    const { root, files } = this;
    const { access, truncate, mode, exclusive } = opening;
    const present = await root.admit(given, false);
    if (present && exclusive) throw failure('EEXIST', 'the name is taken');
    if (present ? !isFile(present) : mode === undefined)
      throw failure(isFolder(present) ? 'EISDIR' : 'ENOENT', 'the host has no such file');
    const path = present ? joinPath(folderOf(given), present.name) : given;
    const [folder, name] = await root.locate(path);
    if (!present) await this.#before(path, 'attributes');
    const opened = await files.add(handle, path, () =>
      present
        ? folder.open(name, truncate && access === 'read' ? 'write' : access)
        : folder.create(name, access, (mode as number) & 0o777),
    );
    try {
      await files.watch(opened);
      if (!present)
        return await this.#made(path, folder, mode as number, time, (times) =>
          this.#edit(opened, 'attributes', times, async () => {}),
        );
      const entry = truncate
        ? await this.truncate(handle, 0, time)
        : root.remembered.applyTo(path, await opened.file.stat());
      return { entry, folders: [] };
    } catch (error) {
      await files.close(handle);
      throw error;
    }
  }

  async write(handle: Handle, offset: number | undefined, bytes: Uint8Array, time: Timestamp): Promise<HostEntry> {
    const opened = this.files.get(handle);
    if (offset !== undefined) await this.files.checkAlone(opened);
    return this.#edit(opened, offset === undefined ? 'attributes' : 'everything', time, async () => {
      for (let done = 0; done < bytes.length; done += STEP_BYTES) {
        if (done > 0) await this.root.pause();
        await opened.file.write(offset === undefined ? offset : offset + done, bytes.subarray(done, done + STEP_BYTES));
      }
    });
  }

  /** Emptying a file mixes nothing. */
  async truncate(handle: Handle, size: number, time: Timestamp): Promise<HostEntry> {
    const opened = this.files.get(handle);
    await (size > 0 ? this.files.checkAlone(opened) : this.files.checkLocked().then(() => this.files.watch(opened)));
    return this.#edit(opened, 'everything', time, () => opened.file.truncate(size));
  }

  sync(handle: Handle): Promise<void> {
    return this.files.get(handle).file.sync();
  }

  async mkdir(path: ByteString, mode: number, time: Timestamp): Promise<Changed> {
    const [folder, name] = await this.#free(path, true);
    await folder.mkdir(name, mode & (0o777 | S_ISVTX));
    this.root.leaveFolders();
    return this.#made(path, folder, mode, time);
  }

  async symlink(path: ByteString, target: ByteString, time: Timestamp): Promise<Changed> {
    const [folder, name] = await this.#free(path, false);
    await folder.symlink(name, target);
    return this.#made(path, folder, 0o777, time);
  }

  async remove(path: ByteString, asFolder: boolean, time: Timestamp): Promise<Changed> {
    const { root } = this;
    await root.admit(path, asFolder);
    const [folder, name] = await root.locate(path);
    await this.#before(path, 'everything');
    await folder.remove(name, asFolder);
    if (asFolder) root.leaveFolders();
    this.#lost(path);
    this.log.removed(path, asFolder);
    return { entry: undefined, folders: [await this.#folderChanged(path, time)] };
  }

  async rename(from: ByteString, given: ByteString, mayReplace: boolean, time: Timestamp): Promise<Changed> {
    const { root, files } = this;
    const source = await root.examine(from, true);
    if (!source || source.isHidden) throw source ? hidden() : failure('ENOENT', 'it has been removed');
    const movesFolder = isFolder(source.entry);
    const present = await root.admit(given, movesFolder);
    const spelt = present && joinPath(folderOf(given), present.name);
    const replaces = spelt !== undefined && spelt !== from;
    if (replaces && !mayReplace) throw failure('EEXIST', 'the name is taken');
    const to = replaces ? spelt : given;
    if (movesFolder) await root.admitMove(from, to);
    const members = movesFolder ? (await root.namesIn(from))?.names : undefined;
    const [[left, name], [entered, toName]] = [await root.locate(from), await root.locate(to)];
    await this.#before(from, 'everything');
    await this.#before(to, 'everything');
    await left.rename(name, entered, toName);

    if (replaces) this.#lost(to);
    if (replaces) this.log.removed(to, isFolder(present));
    files.moved(from, to);
    if (movesFolder) {
      root.leaveFolders();
      root.remembered.moved(from, to);
      root.spellings.forget();
    }
    this.#lost(from);
    this.log.moved(from, to, members);
    const { mode, mtime } = source.entry;
    const entry = await this.#arrived(to, entered, { mode, mtime }, time);
    return { entry, folders: [await this.#folderChanged(to, time), await this.#folderChanged(from, time)] };
  }

  async setAttributes(path: ByteString, { mode, atime, mtime }: Attributes, time: Timestamp): Promise<Changed> {
    const { root } = this;
    const present = await root.entryAt(path, true);
    if (!present) throw failure('ENOENT', 'it has been removed');
    const [folder, name] = await root.locate(path);
    const type = present.mode & S_IFMT;
    const permissions = mode === undefined ? undefined : permissionsFor(mode, present);
    await this.#before(path, 'attributes');
    const host = await this.files.changing(
      present.id,
      () => folder.stat(name),
      async () => {
        if (permissions !== undefined) await folder.chmod(name, permissions);
        if (atime || mtime) {
          const set = folder.setTimes(name, atime ?? present.mtime, mtime ?? present.mtime, type === S_IFLNK);
          await (mtime?.sec === time.sec ? set.catch(unlessNotOwner) : set);
        }
        return this.#expect(folder, name);
      },
    );
    const wanted = {
      mode: permissions === undefined ? present.mode : type | permissions,
      mtime: mtime ?? present.mtime,
    };
    if (wanted.mode !== present.mode) this.log.modified(path);
    this.witness.touched.add(path);
    return { entry: this.#remember(path, host, wanted, time), folders: [] };
  }

  async #before(path: ByteString, kept: Kept): Promise<void> {
    await this.files.checkLocked();
    await this.witness.beforeChange(path, kept);
  }

  async #free(path: ByteString, forFolder: boolean): Promise<[HostFolder, ByteString]> {
    if (await this.root.admit(path, forFolder)) throw failure('EEXIST', 'the name is taken');
    await this.#before(path, 'attributes');
    return this.root.locate(path);
  }

  /** The host's clock is coarser than the sandbox's, so a file gets the sandbox's time. */
  async #edit(opened: HeldFile, kept: Kept, time: Timestamp, change: () => Promise<void>): Promise<HostEntry> {
    const { file, path } = opened;
    if (path !== undefined) await this.#before(path, kept);
    const host = await this.files.changing(
      file.identity,
      () => file.stat(),
      async () => {
        await change();
        await file.setMtime(time).catch(unlessNotOwner);
        return file.stat();
      },
    );
    if (path === undefined) return host;
    this.log.modified(path);
    this.witness.touched.add(path);
    return this.#remember(path, host, this.deterministic ? { mtime: time } : {}, time);
  }

  /** Undoes the host's umask. */
  async #made(
    path: ByteString,
    folder: HostFolder,
    mode: number,
    time: Timestamp,
    stamp?: (time: Timestamp) => Promise<unknown>,
  ): Promise<Changed> {
    const name = nameOf(path);
    const made = await this.#expect(folder, name);
    const permissions = permissionsFor(mode | S_ISGID, made);
    this.log.made(path, isFolder(made));
    this.root.remembered.removed(path);
    if ((made.mode & ~S_IFMT) !== permissions) await folder.chmod(name, permissions).catch(unlessNotOwner);
    await stamp?.(time);
    const wanted = { mode: (made.mode & S_IFMT) | permissions, mtime: this.deterministic ? time : undefined };
    return { entry: await this.#arrived(path, folder, wanted, time), folders: [await this.#folderChanged(path, time)] };
  }

  async #arrived(path: ByteString, folder: HostFolder, wanted: Attributes, time: Timestamp): Promise<HostEntry> {
    const { spellings } = this.root;
    const given = nameOf(path);
    spellings.changed(folderOf(path), given, true);
    this.witness.touched.add(path);
    const host = await this.#expect(folder, given);
    // Some disks store accents in another form.
    const name = /[\x80-\xff]/.test(given) ? ((await spellings.of(folder, folderOf(path), given)) ?? given) : given;
    return this.#remember(joinPath(folderOf(path), name), { ...host, name }, wanted, time);
  }

  #lost(path: ByteString): void {
    this.files.moved(path, undefined);
    this.root.remembered.removed(path);
    this.root.spellings.changed(folderOf(path), nameOf(path), false);
    this.witness.touched.add(path);
  }

  async #folderChanged(member: ByteString, time: Timestamp): Promise<HostEntry> {
    const path = folderOf(member);
    const host = await this.#expect(await this.root.enter(path), '');
    return this.#remember(path, host, this.deterministic ? { mtime: time } : {}, time);
  }

  #remember(path: ByteString, host: HostEntry, { mode, mtime }: Attributes, time: Timestamp): HostEntry {
    return this.root.remembered.set(path, host, { mode, mtime, ctime: this.deterministic ? time : undefined });
  }

  async #expect(folder: HostFolder, name: ByteString): Promise<HostEntry> {
    const entry = await folder.stat(name);
    if (!entry) throw failure('ENOENT', 'it has been removed');
    return entry;
  }
}

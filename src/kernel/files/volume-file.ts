import type { ByteString } from '../../base/bytes.ts';
import { O_APPEND, SEEK_CUR, SEEK_DATA, SEEK_END, SEEK_HOLE, SEEK_SET } from '../../base/constants.ts';
import { BLOCKED, countIn, EINVAL, EISDIR, ENOENT, ENOMEM, ENXIO, type Errno, isErrno } from '../../base/errno.ts';
import { isRoot } from '../../fs/credentials.ts';
import { type FileData, MAX_FILE_BYTES } from '../../fs/file-data.ts';
import { type Inode, S_IFMT } from '../../fs/inode.ts';
import { childOf, namesIn } from '../../fs/locate.ts';
import type { Volume } from '../../fs/volume.ts';
import type { MemoryAccount } from '../limits.ts';
import type { Fields, Saved } from '../state/saved.ts';
import { Listing } from './listing.ts';
import { type Caller, type FileServices, OpenFile } from './open-file.ts';

/** Keeps an inode alive. As it is, it serves O_PATH. */
export class VolumeFile extends OpenFile {
  #inode: Inode;

  constructor(
    flags: number,
    readonly volume: Volume,
    inode: Inode,
  ) {
    super(flags);
    this.#inode = inode;
    volume.hold(inode);
  }

  get inode(): Inode {
    this.#inode = this.volume.current(this.#inode);
    return this.#inode;
  }

  protected override close(): void {
    this.volume.release(this.#inode);
  }

  override save(): Fields {
    return { ...super.save(), inode: this.inode };
  }
}

export class RegularFile extends VolumeFile {
  offset = 0;

  override save(): Fields {
    return { ...super.save(), offset: this.offset };
  }

  override revive(saved: Saved, kernel: FileServices): void {
    super.revive(saved, kernel);
    this.offset = saved.int('offset', 0, MAX_FILE_BYTES);
  }

  get #data(): FileData {
    return this.inode.data as FileData;
  }

  override get available(): number {
    return Math.max(0, this.#data.size - this.offset);
  }

  override read(_reader: Caller, target: Uint8Array, at: number, count: number): number | Errno {
    const read = this.#data.read(this.offset, target, at, count);
    this.offset += read;
    return read;
  }

  /** Moves to where a write begins, and gives that offset. */
  startWrite(): number {
    if (this.flags & O_APPEND) this.offset = this.length;
    return this.offset;
  }

  override write(writer: Caller, source: Uint8Array, at: number, count: number): number | Errno {
    const start = this.startWrite();
    const written = this.put(writer, source, at, count);
    this.offset += countIn(written);
    writer.mappings?.changed(this, start, this.offset);
    return written;
  }

  resize(caller: Caller, size: number): Errno | 0 {
    const { length } = this;
    const failure = (size < length && caller.mounts?.beforeCutting(caller, this.inode)) || this.cut(caller, size);
    if (!failure) caller.mappings?.changed(this, size, length);
    return failure;
  }

  override seek(offset: number, whence: number): number | Errno {
    const data = this.#data;
    let position = whence === SEEK_CUR ? this.offset + offset : whence === SEEK_END ? data.size + offset : offset;
    if (whence === SEEK_DATA || whence === SEEK_HOLE) {
      if (offset < 0 || offset >= data.size) return ENXIO;
      position = data.seek(offset, whence === SEEK_HOLE);
      if (whence === SEEK_DATA && position === data.size) return ENXIO;
    }
    if (whence < SEEK_SET || whence > SEEK_HOLE || position < 0 || position > MAX_FILE_BYTES) return EINVAL;
    this.offset = position;
    return position;
  }

  get length(): number {
    return this.#data.size;
  }

  protected put(writer: Caller, source: Uint8Array, at: number, count: number): number | Errno {
    const written = this.volume.write(this.inode, this.offset, source, at, count);
    if (countIn(written) > 0) this.touch(writer);
    return written;
  }

  protected cut(caller: Caller, size: number): Errno | 0 {
    return this.volume.resize(this.inode, size) || this.touch(caller);
  }

  protected touch(caller: Caller): 0 {
    const { inode } = this;
    inode.mtime = inode.ctime = caller.now();
    if (!isRoot(caller.credentials)) inode.mode = inode.modeWithoutSetIds(caller.credentials);
    return 0;
  }
}

export interface DirectoryEntry {
  readonly name: ByteString;
  readonly ino: number;
  /** The type bits of its mode. */
  readonly type: number;
  /** Where to seek for the entries after it. */
  readonly next: number;
}

const NAME_BYTES = 32;
const FUEL_PER_NAME = 20;
/** Far fewer than a mount's cache holds. */
const MAX_MOUNTED_ENTRIES = 512;
const DOTS: readonly ByteString[] = ['.', '..'];

export class DirectoryFile extends VolumeFile {
  #names: Listing | undefined;
  #mostNames = 0;
  #position = 0;

  override read(): Errno {
    return EISDIR;
  }

  override seek(offset: number, whence: number): number | Errno {
    const position = whence === SEEK_CUR ? this.#position + offset : offset;
    if (position < 0) return EINVAL;
    if (position === 0) this.#names = undefined;
    this.#position = position;
    return position;
  }

  /** As many entries as fit in `room` bytes, at `overhead` each besides the name. */
  list(reader: Caller, memory: MemoryAccount, room: number, overhead: number): DirectoryEntry[] | Errno {
    const directory = this.inode;
    if (directory.nlink === 0) return ENOENT;
    if (!this.#names) {
      const members = namesIn(reader, directory);
      if (isErrno(members)) return members;
      const names = DOTS.concat(members);
      if (!this.holdMemory(memory, NAME_BYTES * Math.max(0, names.length - this.#mostNames))) return ENOMEM;
      this.#mostNames = Math.max(this.#mostNames, names.length);
      this.#names = new Listing(names, directory.origin || directory.virtual ? names.length : DOTS.length);
      reader.charge(FUEL_PER_NAME * names.length);
    }
    const entries: DirectoryEntry[] = [];
    const start = this.#position;
    for (let left = room; this.#position < this.#names.length; this.#position++) {
      const name = this.#names.at(this.#position);
      left -= overhead + name.length;
      if (left < 0) return entries.length > 0 ? entries : EINVAL;
      const inode = childOf(reader, directory, name);
      const next = this.#position + 1;
      // The call is made again from its start, so that what it gives does not depend on what was cached.
      if (inode === BLOCKED) {
        this.#position = start;
        return BLOCKED;
      }
      // A mounted member that cannot be examined still has a name.
      if (isErrno(inode)) entries.push({ name, ino: directory.ino, type: 0, next });
      else if (inode)
        entries.push({ name, ino: inode.origin?.number ?? inode.identity, type: inode.mode & S_IFMT, next });
      if (directory.origin && entries.length === MAX_MOUNTED_ENTRIES) {
        this.#position++;
        break;
      }
    }
    return entries;
  }

  override save(): Fields {
    return { ...super.save(), names: this.#names?.all, position: this.#position };
  }

  override revive(saved: Saved, kernel: FileServices): void {
    super.revive(saved, kernel);
    if (saved.has('names')) this.#names = new Listing(saved.texts('names'), Infinity);
    this.#mostNames = Math.floor(this.heldBytes / NAME_BYTES);
    this.#position = saved.int('position');
  }
}

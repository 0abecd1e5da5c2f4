import { type ByteString, copyBytes, NO_BYTES } from '../../base/bytes.ts';
import { O_APPEND, SEEK_DATA, SEEK_END, SEEK_HOLE, SEEK_SET } from '../../base/constants.ts';
import { countIn, EBADF, EINVAL, ENOMEM, ENXIO, type Errno, isErrno } from '../../base/errno.ts';
import type { Inode } from '../../fs/inode.ts';
import type { Caller } from '../files/open-file.ts';
import { RegularFile } from '../files/volume-file.ts';
import type { Edit } from './host-view.ts';
import type { Block, Handle } from './messages.ts';
import type { Mount } from './mount.ts';

/** A file of up to this size comes whole with its opening. */
export const FIRST_BLOCK_BYTES = 256 * 1024;
const MIN_BLOCK_BYTES = 64 * 1024;
const MAX_BLOCK_BYTES = 1024 * 1024;

/**
 * A file that the host has open for the sandbox, so it stays the same file whatever becomes of its name. It keeps one
 * block. Once the sandbox has a copy of its own, it reads that.
 */
export class MountedFile extends RegularFile {
  /** For one that came whole: how to open it on the host, if it stays open for long enough to need that. */
  unopened: readonly [path: ByteString, id: string] | undefined;
  #block = NO_BYTES;
  #blockStart = 0;
  #endsFile = false;
  #epoch = -1;
  /** It came whole, and the host's was gone before it could be opened. */
  #isFinal = false;

  constructor(
    flags: number,
    readonly mount: Mount,
    inode: Inode,
    readonly handle: Handle,
  ) {
    super(flags, mount.view.volume, inode);
    mount.opened(this);
  }

  override get available(): number {
    return Math.max(0, this.inode.size - this.offset);
  }

  override read(reader: Caller, target: Uint8Array, at: number, wanted: number): number | Errno {
    const { data, origin } = this.inode;
    if (origin?.hostBytes === undefined) return super.read(reader, target, at, wanted);
    const hostEnd = data?.size ? origin.hostBytes : Infinity;
    // Programs count on a regular file's reads being whole, so one that has to wait halfway goes on from there.
    let done = reader.call?.progress ?? 0;
    while (done < wanted && this.offset + done < hostEnd) {
      const position = this.offset + done;
      const failure = this.#reach(reader, position);
      if (failure) {
        reader.continuedCall().progress = done;
        return failure;
      }
      const count = Math.min(wanted - done, Math.min(hostEnd, this.#blockStart + this.#block.length) - position);
      if (count <= 0) break;
      copyBytes(this.#block, position - this.#blockStart, target, at + done, count);
      done += count;
    }
    if (this.offset + done >= hostEnd)
      done += data?.read(this.offset + done - hostEnd, target, at + done, wanted - done) ?? 0;
    this.offset += done;
    return done;
  }

  override seek(offset: number, whence: number): number | Errno {
    const { isElsewhere, size } = this.inode;
    if (!isElsewhere || whence < SEEK_END) return super.seek(offset, whence);
    if (whence === SEEK_END) return super.seek(size + offset, SEEK_SET);
    if (whence > SEEK_HOLE) return EINVAL;
    return offset < 0 || offset >= size ? ENXIO : super.seek(whence === SEEK_DATA ? offset : size, SEEK_SET);
  }

  override refresh(caller: Caller): Errno | 0 {
    if (!this.inode.isElsewhere || this.#isFinal || this.#epoch >= this.mount.channel.horizon(caller)) return 0;
    return this.#fetch(caller, this.offset, this.readable ? MIN_BLOCK_BYTES : 0);
  }

  /** Returns false if the sandbox has no memory for it. */
  keep(start: number, bytes: Uint8Array, endsFile: boolean, epoch: number): boolean {
    if (!this.mount.channel.kernel.memory.reserve(bytes.length - this.#block.length)) return false;
    this.#block = bytes;
    this.#blockStart = start;
    this.#endsFile = endsFile;
    this.#epoch = epoch;
    for (const edit of this.mount.view.unanswered.get(this.inode.ino) ?? []) this.follow(edit);
    return true;
  }

  /** Keeps the block true to what the sandbox has done to the file. */
  follow({ offset, parts }: Edit): void {
    this.#endsFile = false;
    if (offset === undefined) return;
    let at = offset - this.#blockStart;
    if (!parts && at < this.#block.length) {
      const kept = this.#block.subarray(0, Math.max(0, at));
      this.mount.channel.kernel.memory.release(this.#block.length - kept.length);
      this.#block = kept;
    }
    for (const part of parts ?? []) {
      const from = Math.max(0, -at);
      const count = Math.min(part.length, this.#block.length - at) - from;
      if (count > 0) copyBytes(part, from, this.#block, at + from, count);
      at += part.length;
    }
  }

  /** Takes the host's answer to a read of `length` bytes. */
  protected receive(answer: Block | Errno, start: number, length: number, epoch: number): Errno | 0 {
    this.#isFinal = answer === EBADF;
    if (isErrno(answer)) return this.#isFinal ? 0 : answer;
    const { entry, bytes } = answer;
    return this.mount.saw(this.inode, entry) || (this.keep(start, bytes, bytes.length < length, epoch) ? 0 : ENOMEM);
  }

  override get length(): number {
    return this.inode.size;
  }

  /** What an ordinary mount adds to a large file follows the host's bytes. */
  protected override put(writer: Caller, source: Uint8Array, at: number, count: number): number | Errno {
    const { data, origin } = this.inode;
    if (origin?.hostBytes === undefined) return super.put(writer, source, at, count);
    if (!(this.flags & O_APPEND)) return this.mount.bringIn(writer, this.inode) || super.put(writer, source, at, count);
    const written = this.volume.write(this.inode, data?.size ?? 0, source, at, count);
    if (countIn(written) > 0) this.touch(writer);
    return written;
  }

  protected override cut(caller: Caller, size: number): Errno | 0 {
    return this.mount.bringIn(caller, this.inode) || super.cut(caller, size);
  }

  protected override close(): void {
    this.mount.channel.kernel.memory.release(this.#block.length);
    this.mount.closed(this);
    super.close();
  }

  /** Makes the block hold `position`, unless that is past the end. */
  #reach(reader: Caller, position: number): Errno | 0 {
    const end = this.#blockStart + this.#block.length;
    const isKnown = position >= this.#blockStart && (position < end || this.#endsFile);
    if (this.#isFinal || (isKnown && this.#epoch >= this.mount.channel.horizon(reader))) return 0;
    const grown = Math.min(MAX_BLOCK_BYTES, 4 * this.#block.length);
    return this.#fetch(reader, position, Math.max(MIN_BLOCK_BYTES, position === end ? grown : 0));
  }

  #fetch(reader: Caller, start: number, length: number): Errno {
    const { channel, view } = this.mount;
    return channel.await(reader, `read ${view.spec.mount} ${this.handle}`, (finish, epoch) => {
      this.mount.openTheUnopened();
      this.retain();
      channel.send(view.spec.mount, 'read', [this.handle, start, length], (answer) => {
        const failure = this.receive(answer, start, length, epoch);
        this.release();
        finish(failure);
      });
    });
  }
}

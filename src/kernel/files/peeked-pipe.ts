import { concatBytes, copyBytes } from '../../base/bytes.ts';
import { POLLIN } from '../../base/constants.ts';
import { ENOMEM, type Errno, isErrno } from '../../base/errno.ts';
import type { Inode } from '../../fs/inode.ts';
import type { MemoryAccount } from '../limits.ts';
import type { Fields, Saved } from '../state/saved.ts';
import type { WaitQueue } from '../wait-queue.ts';
import { type Caller, type FileServices, OpenFile } from './open-file.ts';
import type { ConduitEnd } from './pipe.ts';

/** Gives what has been taken from a pipe ahead of time, and then the rest of that pipe. */
export class PeekedPipe extends OpenFile {
  readonly #chunks: Uint8Array[] = [];
  #length = 0;

  constructor(
    flags: number,
    readonly rest: ConduitEnd,
  ) {
    super(flags);
    rest.retain();
  }

  get inode(): Inode {
    return this.rest.inode;
  }

  override get changed(): WaitQueue {
    return this.rest.changed;
  }

  override get available(): number {
    return this.#length;
  }

  /** Answers as a read does. */
  takeMore(reader: Caller, memory: MemoryAccount): number | Errno {
    const chunk = new Uint8Array(this.rest.available);
    if (!this.holdMemory(memory, chunk.length)) return ENOMEM;
    const read = this.rest.read(reader, chunk, 0, chunk.length);
    if (read === 0 || isErrno(read)) return read;
    this.#chunks.push(chunk);
    this.#length += read;
    return read;
  }

  peek(): Uint8Array {
    return concatBytes(this.#chunks).slice();
  }

  override read(reader: Caller, target: Uint8Array, at: number, wanted: number): number | Errno {
    const chunk = this.#chunks.shift();
    if (!chunk) return this.rest.read(reader, target, at, wanted);
    const count = Math.min(wanted, chunk.length);
    copyBytes(chunk, 0, target, at, count);
    if (count < chunk.length) this.#chunks.unshift(chunk.subarray(count));
    this.#length -= count;
    return count;
  }

  override poll(): number {
    return this.rest.poll() | (this.#length > 0 ? POLLIN : 0);
  }

  override save(): Fields {
    return { ...super.save(), rest: this.rest, ahead: this.peek() };
  }

  override revive(saved: Saved, services: FileServices): void {
    super.revive(saved, services);
    const ahead = saved.bytes('ahead');
    if (ahead.length > 0) this.#chunks.push(ahead);
    this.#length = ahead.length;
  }

  protected override close(): void {
    this.rest.release();
  }
}

import { type ByteString, putByteString } from '../../base/bytes.ts';
import { POLLIN } from '../../base/constants.ts';
import { EAGAIN, EINVAL, type Errno } from '../../base/errno.ts';
import type { Inode } from '../../fs/inode.ts';
import type { FileServices } from '../files/open-file.ts';
import type { MemoryAccount } from '../limits.ts';
import type { Fields, Saved } from '../state/saved.ts';
import { EventFile } from './event-file.ts';
import { WatchEvent } from './watch-events.ts';

const HEAD_BYTES = 16;
/** Linux's max_queued_events. */
const MAX_QUEUED = 16_384;
/** What a queued event takes here, beyond what it takes when read. */
const EXTRA_BYTES = 48;

/** `struct inotify_event` */
interface Queued {
  readonly watch: number;
  readonly mask: number;
  readonly cookie: number;
  readonly name: ByteString;
}

const OVERFLOW: Queued = { watch: -1, mask: WatchEvent.overflow, cookie: 0, name: '' };
const sizeOf = ({ name }: Queued): number =>
  HEAD_BYTES * (name === '' ? 1 : 1 + Math.ceil((name.length + 1) / HEAD_BYTES));

/** The queue that an inotify descriptor reads. */
export class Inotify extends EventFile {
  readonly label = 'inotify';
  /** For each watch's number, the identity of its inode. */
  readonly watched = new Map<number, number>();
  nextWatch = 1;
  #queue: Queued[] = [];
  #bytes = 0;

  constructor(
    flags: number,
    inode: Inode,
    readonly memory: MemoryAccount,
  ) {
    super(flags, inode);
  }

  override get available(): number {
    return this.#bytes;
  }

  /** One that repeats the last is dropped. With no room, the reader learns only that some were lost. */
  push(wanted: Queued): void {
    const last = this.#queue.at(-1);
    const fits = this.#queue.length < MAX_QUEUED && this.memory.hasRoomFor(sizeOf(wanted) + EXTRA_BYTES);
    const event = fits ? wanted : OVERFLOW;
    if (last?.watch === event.watch && last.mask === event.mask && last.name === event.name) return;
    this.#queue.push(event);
    this.#count(event, 1);
    this.changed.wakeAll(POLLIN);
  }

  override read(_reader: unknown, target: Uint8Array, at: number, room: number): number | Errno {
    if (this.#queue.length === 0) return EAGAIN;
    const view = new DataView(target.buffer, target.byteOffset + at, room);
    let done = 0;
    let taken = 0;
    for (const event of this.#queue) {
      const size = sizeOf(event);
      if (done + size > room) break;
      for (const [index, word] of [event.watch, event.mask, event.cookie, size - HEAD_BYTES].entries())
        view.setInt32(done + 4 * index, word, true);
      target.fill(0, at + done + HEAD_BYTES, at + done + size);
      putByteString(target, at + done + HEAD_BYTES, event.name);
      this.#count(event, -1);
      done += size;
      taken++;
    }
    this.#queue.splice(0, taken);
    return done || EINVAL;
  }

  override poll(): number {
    return this.#queue.length > 0 ? POLLIN : 0;
  }

  protected override close(): void {
    for (const event of this.#queue.splice(0)) this.#count(event, -1);
  }

  override save(): Fields {
    return { ...super.save(), nextWatch: this.nextWatch, queue: this.#queue };
  }

  override revive(saved: Saved, kernel: FileServices): void {
    super.revive(saved, kernel);
    this.nextWatch = saved.int('nextWatch');
    for (const event of saved.records('queue')) {
      const [watch, mask, cookie] = ['watch', 'mask', 'cookie'].map((key) => event.word(key));
      this.push({ watch, mask, cookie, name: event.text('name') });
    }
  }

  #count(event: Queued, sign: number): void {
    this.#bytes += sign * sizeOf(event);
    this.memory.add(sign * (sizeOf(event) + EXTRA_BYTES));
  }
}

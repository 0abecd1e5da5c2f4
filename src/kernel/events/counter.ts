import { POLLIN, POLLOUT } from '../../base/constants.ts';
import { EAGAIN, EINVAL, type Errno } from '../../base/errno.ts';
import type { Inode } from '../../fs/inode.ts';
import type { Fields } from '../state/saved.ts';
import { EventFile } from './event-file.ts';

const VALUE_BYTES = 8;
const MAX_COUNT = 2n ** 64n - 2n;

const valueAt = ({ buffer, byteOffset }: Uint8Array, at: number): DataView =>
  new DataView(buffer, byteOffset + at, VALUE_BYTES);

/** eventfd(2) */
export class Counter extends EventFile {
  readonly label = '[eventfd]';

  constructor(
    flags: number,
    inode: Inode,
    private count: bigint,
    /** A read then takes one, and not all. */
    readonly isSemaphore: boolean,
  ) {
    super(flags, inode);
  }

  override get takesMessages(): boolean {
    return true;
  }

  override read(_reader: unknown, target: Uint8Array, at: number, room: number): number | Errno {
    if (room < VALUE_BYTES) return EINVAL;
    if (this.count === 0n) return EAGAIN;
    const taken = this.isSemaphore ? 1n : this.count;
    valueAt(target, at).setBigUint64(0, taken, true);
    this.count -= taken;
    this.changed.wakeAll(POLLOUT);
    return VALUE_BYTES;
  }

  override write(_writer: unknown, source: Uint8Array, at: number, size: number): number | Errno {
    if (size < VALUE_BYTES) return EINVAL;
    const added = valueAt(source, at).getBigUint64(0, true);
    if (added > MAX_COUNT) return EINVAL;
    if (this.count + added > MAX_COUNT) return EAGAIN;
    this.count += added;
    this.changed.wakeAll(POLLIN);
    return VALUE_BYTES;
  }

  override poll(): number {
    return (this.count > 0n ? POLLIN : 0) | (this.count < MAX_COUNT ? POLLOUT : 0);
  }

  override save(): Fields {
    return { ...super.save(), count: this.count, isSemaphore: this.isSemaphore };
  }
}

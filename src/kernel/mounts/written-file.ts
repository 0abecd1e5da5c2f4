import { O_APPEND } from '../../base/constants.ts';
import { EFBIG, type Errno } from '../../base/errno.ts';
import { MAX_FILE_BYTES } from '../../fs/file-data.ts';
import type { Caller } from '../files/open-file.ts';
import { MountedFile } from './mounted-file.ts';
import type { WritableMount } from './writable-mount.ts';

/** An open file of a writable mount. */
export class WrittenFile extends MountedFile {
  declare readonly mount: WritableMount;
  #isLocked = false;

  override sync(caller: Caller): Errno | 0 {
    const { channel, spec } = this.mount;
    if (!this.writable) return channel.mayDestroy(caller);
    return (
      channel.outcomeFor(caller) ??
      (channel.mayChange(caller) ||
        channel.once(caller, false, (finish) =>
          channel.send(spec.mount, 'sync', [this.handle], (errno) => finish(errno ?? 0), caller),
        ))
    );
  }

  /** As on NFS, a lock is the moment to catch up with other writers. */
  override beforeLocking(caller: Caller): Errno | 0 {
    const { channel, spec } = this.mount;
    if (this.#isLocked) return 0;
    return channel.await(caller, `lock ${spec.mount} ${this.handle}`, (finish, epoch) => {
      this.mount.openTheUnopened();
      this.retain();
      channel.send(spec.mount, 'lock', [this.handle, true], (answer) => {
        this.#isLocked = true;
        const failure = this.receive(answer, 0, 0, epoch);
        this.release();
        finish(failure);
      });
    });
  }

  override afterUnlocking(): void {
    if (this.#isLocked) this.mount.channel.send(this.mount.spec.mount, 'lock', [this.handle, false]);
    this.#isLocked = false;
  }

  protected override put(writer: Caller, source: Uint8Array, at: number, count: number): number | Errno {
    if (this.offset + count > MAX_FILE_BYTES) return EFBIG;
    const offset = this.flags & O_APPEND ? undefined : this.offset;
    return (
      this.mount.channel.mayChange(writer) ||
      this.mount.edit(writer, this, offset, source.slice(at, at + count)) ||
      count
    );
  }

  protected override cut(caller: Caller, size: number): Errno | 0 {
    return size > MAX_FILE_BYTES ? EFBIG : this.mount.channel.mayChange(caller) || this.mount.edit(caller, this, size);
  }
}

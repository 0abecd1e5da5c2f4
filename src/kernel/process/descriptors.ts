import { EBADF, EMFILE, type Errno } from '../../base/errno.ts';
import { OpenFile } from '../files/open-file.ts';
import { MAX_DESCRIPTORS } from '../limits.ts';
import type { Fields, Saved } from '../state/saved.ts';

/** A process's numbered references to open files. */
export class Descriptors {
  #files: (OpenFile | undefined)[] = [];
  #closeOnExec: boolean[] = [];

  /** `onClose` hears of every descriptor that closes. */
  constructor(readonly onClose: (file: OpenFile) => void) {}

  get(fd: number): OpenFile | undefined {
    return fd >= 0 && fd < this.#files.length ? this.#files[fd] : undefined;
  }

  numbers(): number[] {
    return this.#files.flatMap((file, fd) => (file ? [fd] : []));
  }

  lowestFree(from: number): number {
    let fd = from;
    while (this.get(fd)) fd++;
    return fd;
  }

  /** The lowest free number from `lowest` on, if it is below `limit`. */
  free(limit: number, lowest = 0): number | Errno {
    const fd = this.lowestFree(lowest);
    return fd < limit ? fd : EMFILE;
  }

  put(fd: number, file: OpenFile, closeOnExec: boolean): number {
    file.retain();
    this.close(fd);
    while (this.#files.length < fd) {
      this.#files.push(undefined);
      this.#closeOnExec.push(false);
    }
    this.#files[fd] = file;
    this.#closeOnExec[fd] = closeOnExec;
    return fd;
  }

  close(fd: number): Errno | 0 {
    const file = this.get(fd);
    if (!file) return EBADF;
    this.#files[fd] = undefined;
    this.onClose(file);
    file.release();
    return 0;
  }

  closesOnExec(fd: number): boolean {
    return this.#closeOnExec[fd];
  }

  setCloseOnExec(fd: number, value: boolean): void {
    this.#closeOnExec[fd] = value;
  }

  inherit(parent: Descriptors): void {
    this.#files = parent.#files.slice();
    this.#closeOnExec = parent.#closeOnExec.slice();
    for (const file of this.#files) file?.retain();
  }

  closeForExec(): void {
    for (let fd = 0; fd < this.#files.length; fd++) if (this.#closeOnExec[fd]) this.close(fd);
  }

  /** One signal can close millions, so `onClose` hears only of each file's last. */
  closeAll(): void {
    const files = this.#files;
    this.#files = [];
    this.#closeOnExec = [];
    for (let fd = 0; fd < files.length; fd++) {
      const file = files[fd];
      if (file?.isOnLastReference) this.onClose(file);
      file?.release();
    }
  }

  save(): Fields[] {
    return this.numbers().map((fd) => ({ fd, file: this.#files[fd], closeOnExec: this.#closeOnExec[fd] }));
  }

  revive(saved: readonly Saved[]): void {
    for (const entry of saved)
      this.put(entry.int('fd', 0, MAX_DESCRIPTORS), entry.object('file', OpenFile), entry.flag('closeOnExec'));
  }
}

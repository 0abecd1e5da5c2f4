import type { Inode } from '../../fs/inode.ts';
import { type FileServices, OpenFile } from '../files/open-file.ts';
import type { Fields, Saved } from '../state/saved.ts';
import { WaitQueue } from '../wait-queue.ts';

/** A file that is only something to wait on. Its inode has no type, as on Linux. */
export abstract class EventFile extends OpenFile {
  /** What /proc shows after `anon_inode:`. */
  abstract readonly label: string;
  readonly #changed = new WaitQueue();

  constructor(
    flags: number,
    readonly inode: Inode,
  ) {
    super(flags);
  }

  override get changed(): WaitQueue {
    return this.#changed;
  }

  override seek(): number {
    return 0;
  }

  override save(): Fields {
    return { ...super.save(), inode: this.inode, waiting: this.#changed.save() };
  }

  override revive(saved: Saved, kernel: FileServices): void {
    super.revive(saved, kernel);
    this.#changed.revive(saved, 'waiting');
  }
}

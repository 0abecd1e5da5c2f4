import { type Errno, ESTALE } from '../../base/errno.ts';
import type { Inode } from '../../fs/inode.ts';
import type { Fields } from '../state/saved.ts';
import { OpenFile } from './open-file.ts';

/** Stands in a copy for a mounted file that the host no longer has. It fails as on NFS. */
export class StaleFile extends OpenFile {
  constructor(
    flags: number,
    readonly inode: Inode,
  ) {
    super(flags);
  }

  override read(): Errno {
    return ESTALE;
  }

  override write(): Errno {
    return ESTALE;
  }

  override seek(): Errno {
    return ESTALE;
  }

  override save(): Fields {
    return { ...super.save(), inode: this.inode };
  }
}

import type { ByteString } from '../../base/bytes.ts';
import type { Errno } from '../../base/errno.ts';
import type { MountSource } from '../../fs/mounted.ts';

/** What the kernel asks of the host about its mounts. All is plain data. */

export interface MountEntry {
  readonly name: ByteString;
  readonly key: string;
  /** Zero if the host no longer has it. */
  readonly mode: number;
  readonly size: number;
  readonly mtimeMs: number;
  readonly ctimeMs: number;
  readonly target: ByteString;
  /** The asker has not been told of it before. */
  readonly isNew: boolean;
}

/** What has changed in a folder since the version that the asker has. */
export interface Listing {
  readonly version: number;
  readonly entries: readonly MountEntry[];
  /** The host has all that the asker had changed when it asked, so the host's version of those files is the newer. */
  readonly authoritative: boolean;
}

/** The first folder's is needed. The others are guesses, and the host may leave out the last of them. */
export type Listings = readonly (Listing | Errno)[];

export interface ReadRequest {
  readonly source: MountSource;
  readonly offset: number;
  readonly length: number;
  /** The keys of small files that will probably be wanted next. */
  readonly ahead: readonly string[];
}

export interface Block {
  readonly bytes: Uint8Array;
  readonly fileSize: number;
}

/** The block that was asked for, and then each of the files ahead that could be read. */
export type Blocks = readonly (Block | undefined)[];

export interface MountHost {
  listMounted(folders: readonly MountSource[], done: (listings: Listings | Errno) => void): void;
  readMounted(request: ReadRequest, done: (blocks: Blocks | Errno) => void): void;
  /** Ends the journal with this turn, which runs no more processes if it has not begun to. */
  cutJournal(): void;
}

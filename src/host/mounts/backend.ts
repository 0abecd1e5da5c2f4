import type { ByteString } from '../../base/bytes.ts';
import type { Timestamp } from '../../fs/inode.ts';
import type { HostEntry } from '../../fs/mounted.ts';
import type { Access } from '../../kernel/mounts/messages.ts';

/** A regular file that is open. It stays the same file whatever becomes of its name. */
export interface HostFile {
  /** Equal for all openings of one file. */
  readonly identity: unknown;
  /** The entry's name is that which it was opened by. */
  stat(): Promise<HostEntry>;
  /** Fills `target` as far as the file goes, and returns how far that was. */
  read(offset: number, target: Uint8Array): Promise<number>;
  /** Without an offset, it appends. */
  write(offset: number | undefined, bytes: Uint8Array): Promise<void>;
  truncate(size: number): Promise<void>;
  setMtime(mtime: Timestamp): Promise<void>;
  sync(): Promise<void>;
  close(): Promise<void>;
}

/** A folder that is known to lie inside the mount's root. No method follows a link. Errors carry Node's codes. */
export interface HostFolder {
  /** The empty name is the folder's own. A disk that ignores case answers for any spelling, under that spelling. */
  stat(name: ByteString): Promise<HostEntry | undefined>;
  /** With `isLarge`, it must not hold up the event loop. */
  names(isLarge: boolean): Promise<ByteString[]>;
  open(name: ByteString, access: Access): Promise<HostFile>;
  /** Fills all but the last byte of `target`, if the file is exactly so long. */
  readIfSized(name: ByteString, target: Uint8Array): Promise<boolean>;
  /** These three refuse a name that is taken. The host's umask may apply. */
  create(name: ByteString, access: Access, permissions: number): Promise<HostFile>;
  mkdir(name: ByteString, permissions: number): Promise<void>;
  symlink(name: ByteString, target: ByteString): Promise<void>;
  /** A folder must be empty. */
  remove(name: ByteString, isFolder: boolean): Promise<void>;
  rename(name: ByteString, to: HostFolder, toName: ByteString): Promise<void>;
  /** Neither is for a link. A host that keeps no such thing does nothing. */
  chmod(name: ByteString, permissions: number): Promise<void>;
  setTimes(name: ByteString, atime: Timestamp, mtime: Timestamp, isLink: boolean): Promise<void>;
}

/** One kind of host filesystem. */
export interface Backend {
  /** Runs while no other mount works on the same files, so that no script can swap a folder for a link under it. */
  exclusively<T>(work: () => Promise<T>): Promise<T>;
  enter(path: ByteString): Promise<HostFolder>;
}

export const codeOf = (error: unknown): unknown => (error as { code?: unknown } | undefined)?.code;

export const failure = (code: string, message: string): Error => Object.assign(new Error(message), { code });

/** A folder of the mount has been swapped for a link, which no change may go through. */
export class Diverted extends Error {
  readonly code = 'ENOENT';
}

export const temporaryName = (): string => `.hermitsh-${crypto.getRandomValues(new Uint32Array(2)).join('')}`;

export async function readFully(
  file: HostFile,
  offset: number,
  length: number,
  pause: () => unknown,
): Promise<Uint8Array> {
  const bytes = new Uint8Array(length);
  for (let done = 0; done < length; done += STEP_BYTES) {
    const step = bytes.subarray(done, done + STEP_BYTES);
    const count = await file.read(offset + done, step);
    if (count < step.length) return bytes.slice(0, done + count);
    await pause();
  }
  return bytes;
}

/** No one call on the host moves more than this, so that none holds up the event loop. */
export const STEP_BYTES = 2 * 1024 * 1024;

export async function withFile<T>(opened: Promise<HostFile>, use: (file: HostFile) => Promise<T>): Promise<T> {
  const file = await opened;
  try {
    return await use(file);
  } finally {
    await file.close();
  }
}

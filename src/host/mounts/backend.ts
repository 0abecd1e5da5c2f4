import type { ByteString } from '../../base/bytes.ts';
import type { CallQueue } from '../../base/call-queue.ts';
import type { InodeChange } from '../../fs/journal.ts';
import type { Block } from '../../kernel/mounts/messages.ts';

export type Contents = NonNullable<InodeChange['contents']>;

export interface HostEntry {
  readonly name: ByteString;
  /** A regular file, a folder or a link. */
  readonly type: number;
  /** Absent where the host keeps none. */
  readonly permissions?: number;
  readonly size: number;
  readonly mtimeMs: number;
  readonly ctimeMs: number;
  readonly target: ByteString;
}

/** A folder that is known to lie inside the mount's root. No method follows a link. Errors carry Node's codes. */
export interface HostFolder {
  list(): Promise<HostEntry[]>;
  /** `sizeHint` is the size that it had when it was listed. */
  read(name: ByteString, offset: number, length: number, sizeHint: number): Promise<Block>;
  /** Takes the place of a file or link that is there, at one stroke. So does `symlink`. */
  create(name: ByteString, contents: Contents, permissions: number): Promise<void>;
  symlink(name: ByteString, target: ByteString): Promise<void>;
  patch(name: ByteString, contents: Contents): Promise<void>;
  /** A folder that is there already will do. */
  mkdir(name: ByteString): Promise<void>;
  /** A folder must be empty. */
  remove(name: ByteString, isFolder: boolean): Promise<void>;
  rename(name: ByteString, to: HostFolder, toName: ByteString): Promise<void>;
  chmod(name: ByteString, permissions: number): Promise<void>;
  setMtime(name: ByteString, milliseconds: number): Promise<void>;
}

/** One kind of host filesystem. */
export interface Backend {
  /** Everything runs in this queue, so that no script can swap a folder for a link between `enter` and its use. */
  readonly queue: CallQueue;
  enter(path: readonly ByteString[]): Promise<HostFolder>;
}

export const codeOf = (error: unknown): unknown => (error as { code?: unknown } | undefined)?.code;

export const failure = (code: string, message: string): Error => Object.assign(new Error(message), { code });

export const temporaryName = (): string => `.hermitsh-${crypto.getRandomValues(new Uint32Array(2)).join('')}`;

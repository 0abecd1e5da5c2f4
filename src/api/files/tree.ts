import { type ByteString, byteStringToText, fromByteString } from '../../base/bytes.ts';
import * as is from '../../base/checks.ts';
import { sha256 } from '../../base/digest.ts';
import { type Steps, textIfExact } from '../../base/slices.ts';
import { ROOT_ID, USER_ID } from '../../fs/credentials.ts';
import { PERMISSION_BITS, S_IFCHR, S_IFDIR, S_IFIFO, S_IFLNK, S_IFMT, S_IFREG, S_IFSOCK } from '../../fs/inode.ts';
import type { Member } from '../../worker/file-operations.ts';

/** What is usual is left out: the mode 644, or 755 for a folder, and the sandbox's user as owner and group. */
export interface TreeEntry {
  text?: string;
  /** These two stand for bytes that are not text. */
  size?: number;
  sha256?: string;
  link?: string;
  type?: 'fifo' | 'socket' | 'device';
  /** In octal, such as '755'. */
  mode?: string;
  owner?: string;
  group?: string;
}

/** By relative path. A usual text file is its text. A folder ends in a slash, and is listed only if empty or unusual. */
export type Tree = Record<string, string | TreeEntry>;

const SPECIAL: Readonly<Record<number, TreeEntry['type']>> = {
  [S_IFIFO]: 'fifo',
  [S_IFSOCK]: 'socket',
  [S_IFCHR]: 'device',
};

const nameOf = (id: number): string => (id === ROOT_ID ? 'root' : id === USER_ID ? 'user' : String(id));

export function* keyFor(path: ByteString): Steps<string> {
  const key = yield* textIfExact(fromByteString(path));
  return key ?? is.refuse(`the name ${byteStringToText(path)} is not UTF-8, so it cannot be a key`);
}

/** `run` takes long work in slices. */
export async function asTree(
  members: readonly Member[],
  top: ByteString,
  ownerId: number,
  run: <T>(steps: Steps<T>) => T | Promise<T>,
): Promise<Tree> {
  const entries: [string, string | TreeEntry][] = [];
  for (const [path, content, mode, uid, gid, target] of members) {
    const type = mode & S_IFMT;
    const isFolder = type === S_IFDIR;
    if (isFolder && path === top) continue;
    const entry: TreeEntry = {};
    if (content) {
      const text = content.includes(0) ? undefined : await run(textIfExact(content));
      Object.assign(entry, text === undefined ? { size: content.length, sha256: await sha256(content) } : { text });
    } else if (type === S_IFLNK) entry.link = await run(keyFor(target));
    else if (!isFolder) entry.type = SPECIAL[type];
    const permissions = mode & PERMISSION_BITS;
    if (type !== S_IFLNK && permissions !== (isFolder ? 0o755 : 0o644))
      entry.mode = permissions.toString(8).padStart(3, '0');
    if (uid !== ownerId) entry.owner = nameOf(uid);
    if (gid !== uid) entry.group = nameOf(gid);
    const facts = Object.keys(entry).length;
    if (facts === 0 && content !== null) continue;
    const relative = path.slice(path === top ? path.lastIndexOf('/') + 1 : top === '/' ? 1 : top.length + 1);
    const isUsual = type === S_IFREG && facts === 1;
    entries.push([`${await run(keyFor(relative))}${isFolder ? '/' : ''}`, isUsual ? (entry.text as string) : entry]);
  }
  return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}

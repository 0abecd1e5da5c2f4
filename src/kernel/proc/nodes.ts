import { type ByteString, fromByteString } from '../../base/bytes.ts';
import { type Errno, isErrno } from '../../base/errno.ts';
import { FileData } from '../../fs/file-data.ts';
import { Inode, S_IFDIR, S_IFLNK, S_IFREG } from '../../fs/inode.ts';
import type { KernelVirtual } from '../files/open-file.ts';
import { RegularFile } from '../files/volume-file.ts';
import type { Process } from '../process/process.ts';

/** Makes the inode that a name in a made-up folder leads to. */
export type Node = (parent: Inode, name: ByteString, viewer: Process) => Inode;
export type Members = Readonly<Record<string, Node>>;

/** The same place always gets the same number, above those of real and anonymous inodes. */
function newInode(parent: Inode, name: ByteString, mode: number, virtual: KernelVirtual<Process>): Inode {
  let hash = parent.ino;
  for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x01000193);
  const inode = new Inode(2 ** 32 + (hash >>> 0), mode, parent.uid, parent.mtime);
  inode.gid = parent.gid;
  inode.virtual = virtual;
  return inode;
}

/** The behaviour of a folder, given how to list it and how to find one member. */
export function listing(
  self: () => Inode,
  names: (viewer: Process) => string[],
  find: (name: string, viewer: Process) => Node | undefined,
): KernelVirtual<Process> {
  return { names, child: (name, viewer) => find(name, viewer)?.(self(), name, viewer) };
}

export const memberOf = (members: Members, name: string): Node | undefined =>
  Object.hasOwn(members, name) ? members[name] : undefined;

export function changingFolder(
  names: (viewer: Process) => string[],
  find: (name: string, viewer: Process) => Node | undefined,
): Node {
  return (parent, name) => {
    const inode: Inode = newInode(parent, name, S_IFDIR | 0o555, { ...listing(() => inode, names, find), parent });
    inode.name = name;
    return inode;
  };
}

export const folder = (members: Members): Node =>
  changingFolder(
    () => Object.keys(members),
    (name) => memberOf(members, name),
  );

/** A file whose text is made when it is opened. */
export function text(make: (viewer: Process) => ByteString | Errno): Node {
  return (parent, name) =>
    newInode(parent, name, S_IFREG | 0o444, {
      open(flags, opener) {
        const made = make(opener);
        if (isErrno(made)) return made;
        const opened = newInode(parent, name, S_IFREG | 0o444, {});
        opened.data = FileData.of(fromByteString(made));
        return new RegularFile(flags, opener.volume, opened);
      },
    });
}

export function link(target: (viewer: Process) => ByteString, jump?: () => Inode): Node {
  return (parent, name, viewer) =>
    Object.assign(newInode(parent, name, S_IFLNK | 0o777, { jump: jump?.() }), { target: target(viewer) });
}

export const withMode =
  (permissions: number, node: Node): Node =>
  (...place) => {
    const inode = node(...place);
    return Object.assign(inode, { mode: inode.type | permissions });
  };

import { type ByteString, toByteString } from '../../base/bytes.ts';
import {
  AT_REMOVEDIR,
  AT_SYMLINK_FOLLOW,
  AT_SYMLINK_NOFOLLOW,
  O_APPEND,
  O_CREAT,
  O_DIRECTORY,
  O_EXCL,
  O_NOFOLLOW,
  O_NONBLOCK,
  O_RDONLY,
  O_RDWR,
  O_TRUNC,
  O_WRONLY,
} from '../../base/constants.ts';
import { EINVAL, ENAMETOOLONG, ENOTCAPABLE, ENOTDIR, type Errno, isErrno } from '../../base/errno.ts';
import { PATH_MAX } from '../../fs/locate.ts';
import type { Binding } from '../guest.ts';
import type { Pointer } from '../guest-memory.ts';
import type { PlainGuest } from './guest.ts';
import { ALL_FD_FLAGS, FdFlag, type Handle, LIBC_PREOPEN } from './handles.ts';
import { Right, toRights } from './rights.ts';
import { toNewTimes, writeFilestat } from './structs.ts';

const SYMLINK_FOLLOW = 1;
/** What each bit of `oflags` means. */
const OPEN_FLAGS = [O_CREAT, O_DIRECTORY, O_EXCL, O_TRUNC];

/** A path, and the kernel's descriptor at which it starts. */
interface Place {
  readonly handle: Handle;
  readonly fd: number;
  readonly path: ByteString;
}

function readPath({ memory }: PlainGuest, pointer: Pointer, length: number): ByteString | Errno {
  const bytes = memory.slice(pointer, length >>> 0);
  return bytes.length >= PATH_MAX ? ENAMETOOLONG : bytes.includes(0) ? EINVAL : toByteString(bytes);
}

/** `..` and links may lead out of the folder, since the program has the sandbox's root anyway. */
function placeOf(
  guest: PlainGuest,
  number: number,
  rights: number,
  pointer: Pointer,
  length: number,
  isFirstOfTwo = false,
): Place | Errno {
  const handle = guest.handles.get(number);
  if (isErrno(handle)) return handle;
  if (!handle.file.inode.isDirectory) return ENOTDIR;
  const given = readPath(guest, pointer, length);
  if (isErrno(given)) return given;
  if ((handle.rights & rights) !== rights || given.startsWith('/')) return ENOTCAPABLE;
  const isAmbiguous = handle.preopen === LIBC_PREOPEN && given !== '';
  const path = isAmbiguous ? guest.workingDirectory.restore(given, pointer, isFirstOfTwo) : given;
  return isErrno(path) ? path : { handle, fd: handle.fd, path };
}

const at = (place: Place | Errno, use: (place: Place) => Errno | 0): Errno | 0 => (isErrno(place) ? place : use(place));

const following = (lookup: number): number => (lookup & SYMLINK_FOLLOW ? 0 : AT_SYMLINK_NOFOLLOW);

const removing =
  (right: number, flags: number): Binding<PlainGuest> =>
  (guest, number, pointer, length) =>
    at(placeOf(guest, number, right, pointer, length), ({ fd, path }) =>
      guest.calls.unlinkat(guest.process, fd, path, flags),
    );

function linuxFlags(lookup: number, oflags: number, rights: number, fdflags: number): number {
  const reads = rights & (Right.read | Right.readdir);
  return (
    OPEN_FLAGS.reduce((flags, flag, bit) => (oflags & (1 << bit) ? flags | flag : flags), 0) |
    (rights & Right.write ? (reads ? O_RDWR : O_WRONLY) : O_RDONLY) |
    (lookup & SYMLINK_FOLLOW ? 0 : O_NOFOLLOW) |
    (fdflags & FdFlag.append ? O_APPEND : 0) |
    (fdflags & FdFlag.nonblock ? O_NONBLOCK : 0)
  );
}

/** The specification ties `rsync` and `dsync` to rights of the folder, and `sync` to none. */
function rightsToOpen(flags: number, fdflags: number): number {
  return (
    Right.open |
    (flags & O_CREAT ? Right.createFile : 0) |
    (flags & O_TRUNC ? Right.pathSetSize : 0) |
    (fdflags & FdFlag.rsync ? Right.sync : 0)
  );
}

export const plainPaths: Readonly<Record<string, Binding<PlainGuest>>> = {
  path_open(guest, number, lookup, pointer, length, oflags, base: bigint, inherited: bigint, fdflags, out): Errno | 0 {
    const { calls, process, memory, handles, program } = guest;
    if (lookup & ~SYMLINK_FOLLOW || oflags >>> OPEN_FLAGS.length || fdflags & ~ALL_FD_FLAGS) return EINVAL;
    memory.check(out, 4);
    const [rights, inheriting] = [toRights(base), toRights(inherited)];
    const flags = linuxFlags(lookup, oflags, rights, fdflags);
    return at(placeOf(guest, number, rightsToOpen(flags, fdflags), pointer, length), ({ handle, fd, path }) => {
      if ((rights | inheriting) & ~handle.inheriting) return ENOTCAPABLE;
      if (fdflags & FdFlag.dsync && !(handle.rights & (Right.datasync | Right.sync))) return ENOTCAPABLE;
      const opened = calls.openat(process, fd, path, flags, 0o666);
      if (isErrno(opened)) return opened;
      // Go leaves this right out when it opens a folder, and then truncates files in it.
      const forgotten = program.isGo ? Right.pathSetSize : 0;
      memory.set32(out, handles.add(opened, rights | forgotten, inheriting, fdflags));
      return 0;
    });
  },

  path_create_directory: (guest, number, pointer, length) =>
    at(placeOf(guest, number, Right.createDirectory, pointer, length), ({ fd, path }) =>
      guest.calls.mkdirat(guest.process, fd, path, 0o777),
    ),

  path_remove_directory: removing(Right.removeDirectory, AT_REMOVEDIR),

  path_unlink_file: removing(Right.unlink, 0),

  path_filestat_get: (guest, number, lookup, pointer, length, out) =>
    at(placeOf(guest, number, Right.pathStat, pointer, length), ({ fd, path }) =>
      writeFilestat(guest.memory, out, guest.calls.fstatat(guest.process, fd, path, following(lookup))),
    ),

  path_filestat_set_times: (guest, number, lookup, pointer, length, atime, mtime, flags) =>
    at(placeOf(guest, number, Right.pathSetTimes, pointer, length), ({ fd, path }) => {
      const times = toNewTimes(atime, mtime, flags);
      if (isErrno(times)) return times;
      return guest.calls.utimensat(guest.process, fd, path, ...times, following(lookup));
    }),

  path_link: (guest, fromNumber, lookup, fromPointer, fromLength, toNumber, toPointer, toLength) =>
    at(placeOf(guest, fromNumber, Right.linkSource, fromPointer, fromLength, true), (from) =>
      at(placeOf(guest, toNumber, Right.linkTarget, toPointer, toLength), (to) =>
        guest.calls.linkat(
          guest.process,
          from.fd,
          from.path,
          to.fd,
          to.path,
          following(lookup) ? 0 : AT_SYMLINK_FOLLOW,
        ),
      ),
    ),

  path_rename: (guest, fromNumber, fromPointer, fromLength, toNumber, toPointer, toLength) =>
    at(placeOf(guest, fromNumber, Right.renameSource, fromPointer, fromLength, true), (from) =>
      at(placeOf(guest, toNumber, Right.renameTarget, toPointer, toLength), (to) =>
        guest.calls.renameat(guest.process, from.fd, from.path, to.fd, to.path, 0),
      ),
    ),

  path_symlink: (guest, targetPointer, targetLength, number, pointer, length) =>
    at(placeOf(guest, number, Right.symlink, pointer, length), ({ fd, path }) => {
      const target = readPath(guest, targetPointer, targetLength);
      return isErrno(target) ? target : guest.calls.symlinkat(guest.process, target, fd, path);
    }),

  path_readlink: (guest, number, pointer, length, buffer, size, out) =>
    at(placeOf(guest, number, Right.readlink, pointer, length), ({ fd, path }) => {
      const target = guest.calls.readlinkat(guest.process, fd, path);
      if (isErrno(target)) return target;
      const fitting = target.slice(0, size >>> 0);
      guest.memory.setString(buffer, fitting);
      guest.memory.set32(out, fitting.length);
      return 0;
    }),
};

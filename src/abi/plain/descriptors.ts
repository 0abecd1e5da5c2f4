import { fromByteString } from '../../base/bytes.ts';
import { AT_EMPTY_PATH, O_APPEND, SEEK_CUR, SEEK_END, SEEK_SET } from '../../base/constants.ts';
import { EBADF, EINVAL, ENAMETOOLONG, ENOTCAPABLE, ENOTDIR, type Errno, ESPIPE, isErrno } from '../../base/errno.ts';
import { NAME_MAX } from '../../fs/locate.ts';
import { Fcntl } from '../../kernel/calls/descriptors.ts';
import type { Binding } from '../guest.ts';
import type { Pointer } from '../guest-memory.ts';
import { wasiIo } from '../wasi/io.ts';
import type { PlainGuest } from './guest.ts';
import { ALL_FD_FLAGS, FdFlag, type Handle, withOwnBlocking } from './handles.ts';
import { Right, toRights } from './rights.ts';
import { filetypeOf, toNewTimes, writeFilestat } from './structs.ts';

const DIRENT_BYTES = 24;
const LAST_ADVICE = 5;

// biome-ignore lint/suspicious/noExplicitAny: as for Binding.
type HandleBinding = (guest: PlainGuest, handle: Handle, ...args: any[]) => number | Errno;

/** A binding whose first argument is a descriptor that must have these rights. */
export const needing =
  (rights: number, binding: HandleBinding): Binding<PlainGuest> =>
  (guest, number, ...args) => {
    const handle = guest.handles.get(number, rights);
    return isErrno(handle) ? handle : binding(guest, handle, ...args);
  };

/** One of the bindings that ported programs use too, which know the kernel's descriptors. */
const shared = (rights: number, binding: Binding): Binding<PlainGuest> =>
  needing(rights, (guest, handle, ...args) => withOwnBlocking(handle, () => binding(guest, handle.fd, ...args)));

const seek = shared(Right.seek, wasiIo.fd_seek);
const tell = shared(Right.tell, (guest, fd, out) => wasiIo.fd_seek(guest, fd, 0n, SEEK_CUR, out));

/** Fills the buffer to its end, with a part of the last entry if need be. Less means that the folder has no more. */
function readdir(
  guest: PlainGuest,
  { fd }: Handle,
  buffer: Pointer,
  size: number,
  cookie: bigint,
  out: Pointer,
): Errno | 0 {
  const { calls, process, memory } = guest;
  const target = memory.slice(buffer, size >>> 0);
  const position = calls.seek(process, fd, Number(cookie), SEEK_SET);
  const entries = isErrno(position)
    ? position
    : calls.getdents(process, fd, target.length + DIRENT_BYTES + NAME_MAX, DIRENT_BYTES);
  if (isErrno(entries)) return entries;
  const header = new DataView(new ArrayBuffer(DIRENT_BYTES));
  let used = 0;
  for (const { name, ino, type, next } of entries) {
    header.setBigUint64(0, BigInt(next), true);
    header.setBigUint64(8, BigInt(ino), true);
    header.setUint32(16, name.length, true);
    header.setUint8(20, filetypeOf(type));
    for (const part of [new Uint8Array(header.buffer), fromByteString(name)]) {
      const fitting = part.subarray(0, target.length - used);
      target.set(fitting, used);
      used += fitting.length;
    }
  }
  memory.set32(out, used);
  return 0;
}

export const plainDescriptors: Readonly<Record<string, Binding<PlainGuest>>> = {
  fd_read: shared(Right.read, wasiIo.fd_read),
  fd_write: shared(Right.write, wasiIo.fd_write),
  fd_pread: shared(Right.read | Right.seek, wasiIo.fd_pread),
  fd_pwrite: shared(Right.write | Right.seek, wasiIo.fd_pwrite),
  fd_sync: shared(Right.sync, wasiIo.fd_sync),
  fd_datasync: shared(Right.datasync, wasiIo.fd_sync),
  fd_allocate: shared(Right.allocate, wasiIo.fd_allocate),
  fd_filestat_set_size: shared(Right.setSize, wasiIo.fd_filestat_set_size),
  fd_tell: tell,

  fd_seek(guest, number: number, offset: bigint, whence: number, out: Pointer): number | Errno {
    if (whence >>> 0 > SEEK_END) return EINVAL;
    return offset === 0n && whence === SEEK_CUR ? tell(guest, number, out) : seek(guest, number, offset, whence, out);
  },

  fd_close: ({ handles }, number: number): Errno | 0 => handles.close(number),

  fd_renumber: ({ handles }, from: number, to: number): Errno | 0 => handles.renumber(from, to),

  /** Files are in memory, so no advice helps. */
  fd_advise: needing(Right.advise, (_, { file }, _offset: bigint, length: bigint, advice: number) => {
    if (advice >>> 0 > LAST_ADVICE || length < 0n) return EINVAL;
    return file.seek(0, SEEK_CUR) === ESPIPE ? ESPIPE : 0;
  }),

  fd_fdstat_get: needing(0, ({ memory }, { file, flags, rights, inheriting }, out: Pointer) => {
    memory.set64(out, filetypeOf(file.inode.mode) | (flags << 16));
    memory.set64(out + 8, rights);
    memory.set64(out + 16, inheriting);
    return 0;
  }),

  fd_fdstat_set_flags: needing(Right.setFlags, ({ calls, process }, handle, flags: number) => {
    if (flags & ~ALL_FD_FLAGS) return EINVAL;
    const toggled = (flags ^ handle.flags) & FdFlag.append ? O_APPEND : 0;
    handle.flags = flags;
    return calls.fcntl(process, handle.fd, Fcntl.setFlags, handle.file.flags ^ toggled);
  }),

  fd_fdstat_set_rights: needing(0, (_, handle, rights: bigint, inheriting: bigint) => {
    if (rights & ~BigInt(handle.rights) || inheriting & ~BigInt(handle.inheriting)) return ENOTCAPABLE;
    handle.rights = toRights(rights);
    handle.inheriting = toRights(inheriting);
    return 0;
  }),

  fd_filestat_get: needing(Right.stat, ({ calls, process, memory }, { fd }, out: Pointer) =>
    writeFilestat(memory, out, calls.fstatat(process, fd, '', AT_EMPTY_PATH)),
  ),

  fd_filestat_set_times: needing(Right.setTimes, ({ calls, process }, { fd }, atime, mtime, flags: number) => {
    const times = toNewTimes(atime, mtime, flags);
    return isErrno(times) ? times : calls.utimensat(process, fd, '', ...times, AT_EMPTY_PATH);
  }),

  fd_prestat_get: needing(0, ({ memory }, { preopen }, out: Pointer) => {
    if (preopen === undefined) return EBADF;
    memory.set32(out, 0);
    memory.set32(out + 4, preopen.length);
    return 0;
  }),

  fd_prestat_dir_name: needing(0, ({ memory }, { preopen }, out: Pointer, size: number) => {
    if (preopen === undefined) return EBADF;
    if (size >>> 0 < preopen.length) return ENAMETOOLONG;
    memory.setString(out, preopen);
    return 0;
  }),

  fd_readdir: needing(0, (guest, handle, buffer: Pointer, size: number, cookie: bigint, out: Pointer) => {
    if (!handle.file.inode.isDirectory) return ENOTDIR;
    return handle.rights & Right.readdir ? readdir(guest, handle, buffer, size, cookie, out) : ENOTCAPABLE;
  }),
};

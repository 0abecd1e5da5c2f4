import {
  O_ACCMODE,
  O_CLOEXEC,
  O_CREAT,
  O_DIRECTORY,
  O_EXCL,
  O_NOCTTY,
  O_NONBLOCK,
  O_PATH,
  O_RDONLY,
  O_RDWR,
  O_TMPFILE_BIT,
  O_TRUNC,
  O_WRONLY,
} from '../../base/constants.ts';
import {
  EACCES,
  EEXIST,
  EINVAL,
  EISDIR,
  ELOOP,
  ENFILE,
  ENOTDIR,
  ENOTSUP,
  ENXIO,
  type Errno,
  isErrno,
} from '../../base/errno.ts';
import { copyUp } from '../../fs/copy-up.ts';
import { Device } from '../../fs/image/system-image.ts';
import {
  type Inode,
  PERMISSION_BITS,
  R_OK,
  S_IFCHR,
  S_IFDIR,
  S_IFIFO,
  S_IFLNK,
  S_IFREG,
  W_OK,
} from '../../fs/inode.ts';
import { existing, type Location } from '../../fs/locate.ts';
import { checkAdd, createNode } from '../../fs/names.ts';
import { MemoryDevice } from '../files/devices.ts';
import type { KernelVirtual, OpenFile } from '../files/open-file.ts';
import { type ConduitEnd, Pipe } from '../files/pipe.ts';
import { DirectoryFile, RegularFile, VolumeFile } from '../files/volume-file.ts';
import { OrdinaryMount } from '../mounts/ordinary-mount.ts';
import { WritableMount } from '../mounts/writable-mount.ts';
import type { Process } from '../process/process.ts';
import { MasterFile } from '../terminal/master-file.ts';

const DEVICES: ReadonlySet<number> = new Set(Object.values(Device));
const ONLY_WHILE_OPENING = O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_CLOEXEC;

export function openLocation(opener: Process, location: Location, flags: number, mode: number): OpenFile | Errno {
  const kept = flags & ~ONLY_WHILE_OPENING;
  if (flags & O_TMPFILE_BIT) return ENOTSUP;
  const decided = opener.mounts?.beforeOpening(opener, location, flags);
  if (decided !== undefined) return decided;
  if (flags & O_CREAT && !(flags & O_PATH)) {
    if (flags & O_DIRECTORY) return EINVAL;
    if (location.wantsDirectory && location.name !== '') return EISDIR;
    if (!location.inode) return createRegular(opener, location, flags, mode);
    if (flags & O_EXCL) return EEXIST;
    if (location.inode.isDirectory) return EISDIR;
  }
  const inode = existing(location);
  if (isErrno(inode)) return inode;
  if (flags & O_DIRECTORY && !inode.isDirectory) return ENOTDIR;
  if (flags & O_PATH) return new VolumeFile(kept, opener.volume, inode);
  if (inode.type === S_IFLNK) return ELOOP;

  const access = flags & O_ACCMODE;
  const needed = (access === O_WRONLY ? 0 : R_OK) | (access !== O_RDONLY || flags & O_TRUNC ? W_OK : 0);
  if (inode.isDirectory && needed & W_OK) return EISDIR;
  if (!inode.allows(opener.credentials, needed)) return EACCES;

  const special = (inode.virtual as KernelVirtual<Process> | undefined)?.open;
  if (inode.virtual && inode.data && needed & W_OK) return EACCES;
  if (special) return special(kept, opener);
  switch (inode.type) {
    case S_IFREG:
      return (
        (needed & W_OK ? copyUp(opener, inode) : 0) ||
        openRegular(opener, opener.volume.current(inode), kept, (flags & O_TRUNC) !== 0)
      );
    case S_IFDIR:
      return new DirectoryFile(kept, opener.volume, inode);
    case S_IFCHR:
      return openDevice(opener, inode, kept);
    case S_IFIFO:
      return openFifo(opener, inode, kept);
    default:
      return ENXIO;
  }
}

function createRegular(opener: Process, location: Location, flags: number, permissions: number): OpenFile | Errno {
  const mode = S_IFREG | (permissions & PERMISSION_BITS & ~opener.umask);
  const kept = flags & ~ONLY_WHILE_OPENING;
  const mount = opener.mounts?.around(location.directory);
  if (mount instanceof WritableMount)
    return checkAdd(opener, location, false, 0) || mount.createAndOpen(opener, location, kept, mode, flags);
  const created = createNode(opener, location, mode);
  if (isErrno(created)) return created;
  const file = new RegularFile(kept, opener.volume, created);
  return mount instanceof OrdinaryMount ? mount.writing(file) : file;
}

function openRegular(opener: Process, inode: Inode, flags: number, truncate: boolean): OpenFile | Errno {
  if (inode.source && !truncate) return opener.load(inode);
  const mounted = opener.mounts?.open(opener, inode, flags, truncate);
  if (mounted !== undefined) return mounted;
  const file = new RegularFile(flags, opener.volume, inode);
  if (truncate) file.resize(opener, 0);
  return file;
}

function openDevice(opener: Process, inode: Inode, flags: number): OpenFile | Errno {
  if (!DEVICES.has(inode.rdev)) return ENXIO;
  if (inode.rdev === Device.ptmx) {
    const master = MasterFile.open(opener.kernel, flags);
    if (!isErrno(master)) master.inode.uid = opener.credentials.user.effective;
    return master;
  }
  if (inode.rdev !== Device.tty) return new MemoryDevice(flags, inode, opener.kernel.random);
  return opener.posixSession.terminal?.open(flags) ?? ENXIO;
}

/** An open waits for its partner, and counts as a reader or writer meanwhile. */
function openFifo(opener: Process, inode: Inode, flags: number): OpenFile | Errno {
  const { kernel } = opener;
  const reading = (flags & O_ACCMODE) === O_RDONLY;
  let end = opener.call?.opening as ConduitEnd | undefined;
  if (!end) {
    const known = kernel.fifos.get(inode.ino);
    if ((flags & O_ACCMODE) === O_WRONLY && flags & O_NONBLOCK && !known?.readers) return ENXIO;
    const pipe = known ?? Pipe.create(kernel, inode);
    if (!pipe) return ENFILE;
    end = pipe.open(flags);
    if (flags & O_NONBLOCK || (flags & O_ACCMODE) === O_RDWR || (reading ? pipe.writers : pipe.readers) > 0) return end;
    opener.continuedCall().opening = end.retain();
    opener.continuedCall().progress = reading ? pipe.writerOpens : pipe.readerOpens;
  }
  const partnerOpens = reading ? end.conduit.writerOpens : end.conduit.readerOpens;
  return partnerOpens === opener.continuedCall().progress ? opener.block(end.changed) : end;
}

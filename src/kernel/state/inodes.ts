import type { ByteString } from '../../base/bytes.ts';
import { FIRST_ANONYMOUS_INO, O_ACCMODE, O_APPEND, O_NONBLOCK } from '../../base/constants.ts';
import { EIO, type Errno, isErrno } from '../../base/errno.ts';
import { USERS } from '../../fs/credentials.ts';
import { FileData } from '../../fs/file-data.ts';
import { pathInImage } from '../../fs/image/numbering.ts';
import { Inode, S_IFMT, S_IFREG, type Timestamp } from '../../fs/inode.ts';
import { existing, locate, pathOf } from '../../fs/locate.ts';
import { FIRST_USER_INO, ROOT_INO, type Volume } from '../../fs/volume.ts';
import { openLocation } from '../calls/open.ts';
import type { OpenFile } from '../files/open-file.ts';
import { StaleFile } from '../files/stale-file.ts';
import { VolumeFile } from '../files/volume-file.ts';
import type { Kernel } from '../kernel.ts';
import type { MountedFile } from '../mounts/mounted-file.ts';
import type { Process } from '../process/process.ts';
import { HostAgent, retry } from '../process/routines.ts';
import type { Routine } from '../process/task.ts';
import { type Kind, kind } from './graph.ts';
import { type Class, check, type Fields, type Saved } from './saved.ts';

/**
 * Only the sandbox's own inodes keep their numbers. The system image's and the host's are found again by path, and so are
 * the folders of /proc. The others that the kernel made up are saved whole.
 */

function mountedPathOf(volume: Volume, inode: Inode): ByteString | undefined {
  let path = '';
  for (let at: Inode | undefined = inode; at?.ino !== ROOT_INO; at = volume.get(at.parent)) {
    if (!at?.nlink) return undefined;
    path = `/${at.name}${path}`;
  }
  return path;
}

function saveInode(found: Inode, { volume }: Kernel): Fields {
  const inode: Inode | undefined = volume.current(found);
  const { ino, mode, uid, gid, nlink, rdev, mtime, target, data, virtual } = inode ?? found;
  if (!inode) return { mode };
  if (ino < FIRST_USER_INO) return { mode, imagePath: pathInImage(volume.system, ino) };
  if (!virtual && volume.isCached(inode)) return { mode, mountedPath: mountedPathOf(volume, inode) };
  // A snapshot gives a removed folder no place, but its `..` still leads somewhere.
  const place = inode.isDirectory && nlink === 0 && { name: inode.name, parent: volume.get(inode.parent) };
  if (!virtual) return { mode, ino, place };
  if (virtual.parent) return { mode, madeUpPath: pathOf(volume, inode) };
  return { mode, whole: { ino, uid, gid, nlink, rdev, mtime, target, data: data?.toBytes() } };
}

/** Loads the lazy folders on the way, and the file. */
function* inImage(agent: Process, path: ByteString): Routine<Inode | undefined> {
  const { volume } = agent;
  let original = volume.system.get(ROOT_INO);
  const names = path.split('/').filter(Boolean);
  for (let depth = 0; original; depth++) {
    const { ino } = original;
    const load = (): Errno | 0 => (volume.get(ino)?.source ? agent.load(volume.get(ino)) : 0);
    if (depth < names.length || original.data) check(!(yield* retry(agent, load)), `${path} could not be loaded`);
    if (depth === names.length) return volume.get(ino);
    original = volume.system.get(original.entries?.get(names[depth]) ?? 0);
  }
  return undefined;
}

/** The agent keeps it open, or the mount's cache could forget it before it has its holder. */
function* inMount(agent: Process, path: ByteString): Routine<Inode | undefined> {
  const inode = yield* retry(agent, () => existing(locate(agent, agent.volume.root, path, 'never')));
  if (isErrno(inode)) return undefined;
  agent.descriptors.put(agent.descriptors.lowestFree(0), new VolumeFile(0, agent.volume, inode), false);
  return inode;
}

function wholeIn(saved: Saved, mode: number): Inode {
  const time = saved.record('mtime');
  const mtime: Timestamp = { sec: time.int('sec', -(2 ** 53)), nsec: time.int('nsec', 0, 999_999_999) };
  const inode = new Inode(saved.int('ino', FIRST_ANONYMOUS_INO), mode, saved.word('uid'), mtime);
  const [gid, nlink, rdev] = ['gid', 'nlink', 'rdev'].map((key) => saved.word(key));
  const data = inode.data && FileData.of(saved.bytes('data'));
  return Object.assign(inode, { gid, nlink, rdev, target: saved.text('target'), data, virtual: {} });
}

/** Stands for what can no longer be found, as if that had been removed. */
const removed = (kernel: Kernel, mode: number): Inode => Object.assign(kernel.anonymousInode(mode, {}), { nlink: 0 });

export const inodeKind = kind<Inode, Inode | undefined>({
  type: Inode,
  save: saveInode,
  *fetch(saved, agent) {
    if (saved.has('imagePath')) return yield* inImage(agent, saved.text('imagePath'));
    if (saved.has('mountedPath')) return yield* inMount(agent, saved.text('mountedPath'));
    return saved.has('ino') ? agent.volume.get(saved.int('ino', FIRST_USER_INO)) : undefined;
  },
  make(saved, kernel, fetched) {
    const mode = saved.int('mode', 0, 0xffff);
    if (saved.has('whole')) return wholeIn(saved.record('whole'), mode);
    const viewer = saved.has('madeUpPath') && asRoot(new HostAgent(kernel, () => {}));
    const found = viewer ? existing(locate(viewer, kernel.volume.root, saved.text('madeUpPath'), 'never')) : fetched;
    if (viewer) viewer.releaseResources();
    return found && !isErrno(found) && found.type === (mode & S_IFMT) ? found : removed(kernel, mode);
  },
  revive(inode, saved, { volume }) {
    const place = saved.recordIfAny('place');
    const parent = place?.objectIfAny('parent', Inode);
    if (place && inode.nlink === 0 && parent?.isDirectory && !parent.virtual)
      Object.assign(volume.edit(inode), { parent: parent.ino, name: place.text('name') });
  },
});

/** The host's handle cannot be copied, so the file is opened again by its name. */
export const mountedFileKind = (type: Class<MountedFile>): Kind =>
  kind<MountedFile, OpenFile | Errno>({
    type,
    save: (file, { volume }) => ({ ...file.save(), path: mountedPathOf(volume, file.inode) }),
    *fetch(saved, agent) {
      const flags = saved.word('flags') & (O_ACCMODE | O_APPEND | O_NONBLOCK);
      const file = yield* retry(agent, () => {
        const location = locate(agent, agent.volume.root, saved.text('path'), 'never');
        if (isErrno(location) || !location.inode?.data) return isErrno(location) ? location : EIO;
        const opened = openLocation(agent, location, flags, 0);
        return isErrno(opened) ? opened : agent.descriptors.put(agent.descriptors.lowestFree(0), opened, false);
      });
      return isErrno(file) ? file : (agent.descriptors.get(file) as OpenFile);
    },
    make: (saved, kernel, file) =>
      isErrno(file) ? new StaleFile(saved.word('flags'), removed(kernel, S_IFREG | 0o600)) : file,
  });

/** What a process holds, it may no longer have the right to find. */
export const asRoot = (agent: Process): Process => Object.assign(agent, { credentials: USERS.root });

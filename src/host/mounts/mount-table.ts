import { type ByteString, byteStringToText } from '../../base/bytes.ts';
import * as is from '../../base/checks.ts';
import { describeErrno, type Errno } from '../../base/errno.ts';
import { invalid, messageOf, SandboxError } from '../../base/errors.ts';
import { resolvePath } from '../../base/paths.ts';
import { type Inode, S_IFDIR, type Timestamp, USER_ID } from '../../fs/inode.ts';
import { pathOf } from '../../fs/locate.ts';
import { isMountPoint, MOUNT_ROOT_KEY, type MountSource, mountAround } from '../../fs/mounted.ts';
import { Populator } from '../../fs/populate.ts';
import { ROOT_INO, type Volume } from '../../fs/volume.ts';
import type { Blocks, Listings, ReadRequest } from '../../kernel/mounts/messages.ts';
import type { SandboxLink } from '../sandbox-link.ts';
import { type Backend, codeOf } from './backend.ts';
import { type MountChange, overlayChanges } from './changes.ts';
import { HandleBackend } from './handle-backend.ts';
import { Mount } from './mount.ts';
import { machineFs, NodeBackend } from './node-backend.ts';
import { WriteBack } from './write-back.ts';

export interface MountOptions {
  /** `node:fs`, `node:fs/promises`, a memfs volume or a browser's FileSystemDirectoryHandle. */
  fs: object;
  /** The folder of `fs` that appears. By default its top. */
  root?: string;
  /** Whether changes reach the host. Otherwise they stay in the sandbox. */
  writable?: boolean;
}

const isHandle = (fs: unknown): fs is FileSystemDirectoryHandle => is.having('', 'getDirectoryHandle')[1](fs);

const isThisMachine = (fs: object): boolean =>
  ('promises' in fs ? fs.promises : fs) === machineFs()?.promises ||
  fs[Symbol.toStringTag as keyof object] === 'Module';

const mountRules: is.Rules<MountOptions> = {
  fs: ['node:fs, a memfs volume or a directory handle', (fs) => isHandle(fs) || is.having('', 'lstat')[1](fs)],
  root: is.name,
  writable: is.flag,
};

async function openBackend(path: string, options: MountOptions): Promise<Backend> {
  is.check('each path in the option mounts', path, is.name);
  is.checkOptions(`the mount ${path}`, options, mountRules);
  const { fs, root = '/' } = options;
  is.check(`the option fs of the mount ${path}`, fs, mountRules.fs);
  if (options.root === undefined && isThisMachine(fs))
    throw invalid(`the mount ${path} needs the option root; '/' gives it this whole machine`);
  try {
    return await (isHandle(fs) ? HandleBackend.open(fs, root) : NodeBackend.open(fs, root));
  } catch (cause) {
    const code = codeOf(cause) === 'ENOENT' ? 'NOT_FOUND' : 'INVALID_ARGUMENT';
    throw new SandboxError(code, `cannot mount ${root} at ${path}: ${messageOf(cause)}`, { cause });
  }
}

function makeMountPoint(volume: Volume, time: Timestamp, path: ByteString, source: MountSource): Inode {
  const refuse = (reason: string): SandboxError => invalid(`cannot mount at ${byteStringToText(path)}: ${reason}`);
  const folder = new Populator(volume, time).put(volume.root, { path, mode: S_IFDIR | 0o755 });
  if (typeof folder === 'number') throw refuse(describeErrno(folder).message);
  if (isMountPoint(folder)) throw refuse('another mount is there');
  if (folder.ino === ROOT_INO || folder.source || /^\/(dev|proc)(\/|$)/.test(pathOf(volume, folder) as string))
    throw refuse('the system needs that folder');
  if (source.writable && folder.entries?.size) throw refuse('a writable mount needs an empty folder');
  const parent = volume.get(folder.parent);
  if (mountAround(volume, parent)?.writable && !isMountPoint(parent))
    throw refuse('inside a writable mount, a mount must be directly below the top');
  return Object.assign(volume.edit(folder), { source, uid: USER_ID, gid: USER_ID });
}

/** One sandbox's mounts. */
export class MountTable {
  constructor(
    readonly mounts: readonly Mount[] = [],
    readonly writers: readonly (WriteBack | undefined)[] = [],
  ) {}

  /** Makes the mount points in a new volume. A relative path starts at `base`. */
  static async open(
    volume: Volume,
    time: Timestamp,
    base: ByteString,
    options: Readonly<Record<string, MountOptions>>,
  ): Promise<MountTable> {
    const mounts: Mount[] = [];
    const writers: (WriteBack | undefined)[] = [];
    const outerFirst = Object.keys(options).sort((a, b) => resolvePath(base, a).length - resolvePath(base, b).length);
    for (const [number, path] of outerFirst.entries()) {
      const backend = await openBackend(path, options[path]);
      const { writable = false } = options[path];
      const source: MountSource = { kind: 'mount', key: MOUNT_ROOT_KEY, mount: number, writable };
      const top = makeMountPoint(volume, time, resolvePath(base, path), source);
      const mount = new Mount(backend, top.ino);
      mounts.push(mount);
      writers.push(writable ? new WriteBack(number, mount.tree, backend, volume, top) : undefined);
    }
    return new MountTable(mounts, writers);
  }

  /** A fork is independent, so its writes stay its own. */
  fork(): MountTable {
    return new MountTable(this.mounts);
  }

  attach({ saves }: SandboxLink): void {
    for (const writer of this.writers) if (writer) saves.savers.push((journal) => writer.save(journal));
  }

  list(folders: readonly MountSource[]): Promise<Listings> {
    const [{ mount }] = folders;
    return this.mounts[mount].list(folders, this.writers[mount] !== undefined);
  }

  read(request: ReadRequest): Promise<Blocks | Errno> {
    return this.mounts[request.source.mount].read(request);
  }

  async changes(link: SandboxLink): Promise<MountChange[]> {
    await link.request('ping', []);
    const volume = link.copy as Volume;
    const changes = this.mounts.flatMap(({ tree, ino }, number) => {
      const top = volume.get(ino);
      return this.writers[number]?.log.list() ?? overlayChanges(volume, tree, top, pathOf(volume, top) as ByteString);
    });
    return changes.sort((a, b) => (a.path < b.path ? -1 : 1));
  }
}

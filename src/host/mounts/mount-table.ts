import type { ByteString } from '../../base/bytes.ts';
import { CallQueue } from '../../base/call-queue.ts';
import * as is from '../../base/checks.ts';
import { invalid, messageOf, SandboxError } from '../../base/errors.ts';
import { normalPath } from '../../base/paths.ts';
import { nextTask } from '../../base/slices.ts';
import type { Timestamp } from '../../fs/inode.ts';
import type { Volume } from '../../fs/volume.ts';
import type { MountSpec } from '../../kernel/mounts/messages.ts';
import type { EventLoop } from '../../platform/types.ts';
import type { SandboxLink } from '../sandbox-link.ts';
import { type Backend, codeOf } from './backend.ts';
import { HandleBackend } from './handle-backend.ts';
import { HostRoot } from './host-root.ts';
import { MountPoints } from './mount-points.ts';
import { NodeBackend } from './node-backend.ts';
import { machineFs } from './node-calls.ts';
import { TICK_MS } from './reader.ts';
import { Review } from './review.ts';
import { ServedMount } from './served-mount.ts';
import { MountServer } from './server.ts';
import { Slicer } from './slicer.ts';
import { bringInAll, digestBases } from './snapshotting.ts';
import type { Trail } from './trail.ts';

export interface MountOptions {
  /** `node:fs`, `node:fs/promises`, a memfs volume or a browser's FileSystemDirectoryHandle. */
  fs: object;
  /** The folder of `fs` that appears. By default its top. */
  root?: string;
  /** Whether changes reach the host. Otherwise they stay in the sandbox. */
  writable?: boolean;
  /** Globs, as in .gitignore. What they match cannot be seen, read, made or replaced. */
  exclude?: readonly string[];
}

const isHandle = (fs: unknown): fs is FileSystemDirectoryHandle => is.having('', 'getDirectoryHandle')[1](fs);

const mountRules: is.Rules<MountOptions> = {
  fs: ['node:fs, a memfs volume or a directory handle', (fs) => isHandle(fs) || is.having('', 'lstat')[1](fs)],
  root: is.name,
  writable: is.flag,
  exclude: [
    'an array of globs, each one line',
    (globs) => is.texts[1](globs) && !(globs as string[]).some((glob) => /[\r\n]/.test(glob)),
  ],
};

/** A wrapper of `node:fs` is this machine too, so it goes by what is at the top. Where that cannot be told, it may be. */
function mayBeThisMachine({ calls, rootStats }: NodeBackend): boolean {
  const machine = machineFs();
  if (!machine) return globalThis.process?.versions?.node !== undefined;
  const own = machine.statSync('/', { throwIfNoEntry: false });
  return calls.isThisMachine || (own?.dev === rootStats.dev && own.ino === rootStats.ino);
}

async function openBackend(path: string, { fs, root }: MountOptions): Promise<Backend> {
  is.check(`the option fs of the mount ${path}`, fs, mountRules.fs);
  const backend = await (isHandle(fs) ? HandleBackend.open(fs, root ?? '/') : NodeBackend.open(fs, root ?? '/')).catch(
    (cause) => {
      const code = codeOf(cause) === 'ENOENT' ? 'NOT_FOUND' : 'INVALID_ARGUMENT';
      throw new SandboxError(code, `cannot mount ${root ?? '/'} at ${path}: ${messageOf(cause)}`, { cause });
    },
  );
  if (root === undefined && backend instanceof NodeBackend && mayBeThisMachine(backend))
    throw invalid(`the mount ${path} needs the option root; '/' gives it this whole machine`);
  return backend;
}

/** What a new sandbox's mounts are made in. A relative path starts at `cwd`. */
export interface MountSite {
  readonly volume: Volume;
  readonly time: Timestamp;
  readonly cwd: ByteString;
  readonly loop: EventLoop;
  readonly deterministic: boolean;
  readonly isFromStore: boolean;
}

/** One sandbox's mounts, on the host. */
export class MountTable {
  readonly server: MountServer;
  /** Two applications at once would each act on what the other is changing. */
  readonly #reviews = new CallQueue(1);
  #review: Review | undefined;

  /** Also gives whether that has changed the volume. */
  static async open(
    options: Readonly<Record<string, MountOptions>>,
    site: MountSite,
  ): Promise<[MountTable | undefined, boolean]> {
    const { volume, time, cwd, loop, deterministic } = site;
    for (const [path, mount] of Object.entries(options)) {
      is.check('each path in the option mounts', path, is.name);
      is.checkOptions(`the mount ${path}`, mount, mountRules);
    }
    const points = new MountPoints(volume, time);
    const mounts: ServedMount[] = [];
    const outerFirst = Object.keys(options).sort((a, b) => normalPath(cwd, a).length - normalPath(cwd, b).length);
    for (const path of outerFirst) {
      const { writable = false, exclude = [] } = options[path];
      const exclusions =
        exclude.length > 0 ? new (await import('./exclusions.ts')).Exclusions([...exclude]) : undefined;
      const root = new HostRoot(await openBackend(path, options[path]), exclusions, new Slicer(loop));
      const mount = normalPath(cwd, path);
      const { ino } = await points.open(mount, root, writable);
      mounts.push(
        new ServedMount({ mount, ino, writable, excludes: exclusions !== undefined }, root, root, deterministic),
      );
    }
    points.closeTheRest(site.isFromStore);
    return [mounts.length > 0 ? new MountTable(mounts, loop) : undefined, points.isChanged];
  }

  private constructor(
    readonly mounts: readonly ServedMount[],
    readonly loop: EventLoop,
  ) {
    this.server = new MountServer(new Map(mounts.map((mount) => [mount.spec.mount, mount])), loop);
  }

  get specs(): MountSpec[] {
    return this.mounts.map(({ spec }) => spec);
  }

  fork(maxKeptBytes: number): MountTable {
    return new MountTable(
      this.mounts.map((mount) => mount.fork(maxKeptBytes)),
      this.loop,
    );
  }

  /** The mounts as they are now, until they are released or these are closed. */
  checkpoint(maxKeptBytes: number): MountTable {
    return new MountTable(
      this.mounts.map((mount) => mount.checkpoint(maxKeptBytes)),
      this.loop,
    );
  }

  /** Waits until the disk's clock has moved on, so that another's change shows as later than a checkpoint just taken. */
  async awaitTick(): Promise<void> {
    if (this.mounts.some(({ writer }) => writer))
      await new Promise<void>((resolve) => this.loop.after(TICK_MS, resolve, true));
  }

  release({ mounts }: MountTable): void {
    for (const [at, mount] of this.mounts.entries()) mount.release(mounts[at].trail as Trail);
  }

  /** For a fork whose option `files` has been written at `time`. */
  async adopt(volume: Volume, time: Timestamp): Promise<void> {
    const points = new MountPoints(volume, time);
    for (const { spec, root, view } of this.mounts)
      await root.exclusively(() => points.adopt(volume.edit(volume.get(spec.ino)), root, view, true));
  }

  review<T>(link: SandboxLink, work: (review: Review) => Promise<T>): Promise<T> {
    return this.#reviews.run(undefined, () => {
      this.#review = new Review(this.mounts, link);
      return work(this.#review);
    });
  }

  /** For a restore, which holds back the kernel's answers: an `apply` that has had its own writes to the end first. */
  async finishWriting(): Promise<void> {
    if (this.#reviews.running === 0) return;
    await nextTask(this.loop);
    await this.#review?.writing?.catch(() => {});
    await nextTask(this.loop);
  }

  /** `volume` is a copy of the sandbox's files. */
  async prepareSnapshot(volume: Volume, onlyChanges: boolean): Promise<void> {
    for (const mount of this.mounts)
      await mount.root.exclusively(() => (onlyChanges ? digestBases : bringInAll)(mount, volume));
  }
}

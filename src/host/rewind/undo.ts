import type { ByteString } from '../../base/bytes.ts';
import { messageOf, SandboxError } from '../../base/errors.ts';
import { S_IFLNK, S_IFMT } from '../../fs/inode.ts';
import { folderOf, type HostEntry, joinPath, nameOf } from '../../fs/mounted.ts';
import { Application } from '../mounts/apply.ts';
import { codeOf } from '../mounts/backend.ts';
import type { Comparison, Difference, Shown } from '../mounts/differences.ts';
import { isFile, isFolder } from '../mounts/host-root.ts';
import type { ServedMount } from '../mounts/served-mount.ts';
import { exactlyAt, type Trail } from '../mounts/trail.ts';
import { permissionsFor } from '../mounts/writer.ts';

const OWNERS_ALL = 0o700;

/** Why a restore cannot go ahead, by the paths that a user knows. */
export interface Obstacles {
  /** Somebody else has changed them too. */
  readonly contested: string[];
  /** Their old contents could not be kept. */
  readonly lost: string[];
}

/** Files get their old times back too, as those in the sandbox do. */
class Reversal extends Application {
  protected override async placed({ path, ours }: Difference): Promise<void> {
    const { root } = this.comparison.mount;
    const { mode, mtime } = ours as Shown;
    const [folder, name] = await root.locate(path);
    await folder.setTimes(name, mtime, mtime, (mode & S_IFMT) === S_IFLNK).catch((error) => {
      if (codeOf(error) !== 'EPERM') throw error;
    });
    const entry = await folder.stat(name);
    if (entry) root.remembered.set(path, entry, { mode, mtime });
  }
}

/** Takes back what a sandbox has written to a writable mount since a checkpoint. All must be inside `exclusively`. */
export class Undo {
  readonly #trail: Trail;
  readonly #differences: Difference[] = [];
  readonly #paths = new Map<object, ByteString>();
  readonly #reversal: Reversal;
  /** The folders that the sandbox had closed to their owner, as they were. */
  readonly #opened = new Map<ByteString, HostEntry>();

  /** `past` is of the checkpoint's mount. */
  constructor(
    readonly mount: ServedMount,
    readonly past: Comparison,
  ) {
    this.#trail = past.mount.trail as Trail;
    const contentsOf: Comparison['contentsOf'] = (ours) =>
      past.contentsOf({ from: this.#paths.get(ours), hostBytes: ours.hostBytes });
    this.#reversal = new Reversal({ mount, contentsOf }, this.#differences, this.#trail.view);
  }

  /** `abandon` must follow any failure. */
  async plan(obstacles: Obstacles): Promise<void> {
    const { mount } = this;
    const folders = new Set<ByteString>(['']);
    // Each folder sorts before its members.
    for (const path of [...this.#trail.changed].sort()) {
      await this.#planAt(path, folders, obstacles).catch((cause) => {
        throw new SandboxError('WRITE_FAILED', `cannot restore ${mount.display(path)}: ${messageOf(cause)}`, { cause });
      });
      await mount.root.pause();
    }
  }

  /** Writes the old contents under other names. */
  prepare(): Promise<void> {
    return this.#reversal.prepare();
  }

  async commit(): Promise<void> {
    await this.#reversal.commit();
    this.#opened.clear();
    this.#trail.changed.clear();
  }

  async abandon(): Promise<string[]> {
    const left = await this.#reversal.abandon();
    for (const [path, entry] of [...this.#opened].reverse())
      await this.#chmod(path, permissionsFor(entry.mode, entry)).catch(() => {});
    return left;
  }

  /** `folders` are those that are known to be there when their members are put back. */
  async #planAt(path: ByteString, folders: Set<ByteString>, { contested, lost }: Obstacles): Promise<void> {
    const { mount } = this;
    const { root } = mount;
    const trail = this.#trail;
    const before = await exactlyAt(trail.view, path);
    const any = await root.entryAt(path);
    const present = any?.name === nameOf(path) ? any : undefined;
    if (!before && !present) return;
    if (trail.isContested(path, present)) contested.push(mount.display(path));
    else if (trail.view.hasLost(path)) lost.push(mount.display(path));
    else if (present && isFolder(present) && (present.mode & OWNERS_ALL) !== OWNERS_ALL) {
      await this.#chmod(path, permissionsFor(present.mode | OWNERS_ALL, present));
      this.#opened.set(path, present);
    }
    const parent = folderOf(path);
    if (before && !folders.has(parent) && !isFolder(await exactlyAt(root, parent)))
      contested.push(mount.display(parent));
    if (before) folders.add(parent);
    if (isFolder(before)) folders.add(path);
    else if (isFolder(present))
      for (const name of (await root.namesIn(path))?.names ?? [])
        if (!trail.changed.has(joinPath(path, name))) contested.push(mount.display(joinPath(path, name)));
    const isIntact = isFile(before) && before?.size === present?.size && !trail.view.isGone(path);
    const ours = before && { ...before, hostBytes: before.size, from: isIntact ? path : undefined };
    if (ours) this.#paths.set(ours, path);
    const twin = any && !present ? joinPath(parent, any.name) : undefined;
    this.#differences.push({ path, ours, theirs: present, twin, base: undefined, isConflict: false, isImplied: false });
  }

  #chmod(path: ByteString, permissions: number): Promise<void> {
    const { mount } = this;
    return mount.changing(async () => {
      await mount.beforeChange(path, 'attributes');
      const [folder, name] = await mount.root.locate(path);
      await folder.chmod(name, permissions);
    });
  }
}

import { type ByteString, byteStringToText } from '../../base/bytes.ts';
import { joinPath } from '../../fs/mounted.ts';
import type { MountSpec } from '../../kernel/mounts/messages.ts';
import type { HostRoot, View } from './host-root.ts';
import { OpenFiles } from './open-files.ts';
import { type Kept, PastView } from './past-view.ts';
import { MountReader } from './reader.ts';
import { Trail, Trails } from './trail.ts';
import { MountWriter } from './writer.ts';

/** The host's side of one mount of one sandbox. */
export class ServedMount {
  readonly files = new OpenFiles();
  readonly reader: MountReader;
  readonly writer: MountWriter | undefined;
  /** The host paths that the writer has changed, until they are announced. */
  readonly touched = new Set<ByteString>();
  /** The changes that `apply` or `discard` was given. They may be gone, and a repeated call must still succeed. */
  readonly reviewed = new Set<ByteString>();
  readonly #trails: Trails;

  constructor(
    readonly spec: MountSpec,
    readonly root: HostRoot,
    readonly view: View,
    deterministic: boolean,
    /** For a checkpoint's. */
    readonly trail?: Trail,
  ) {
    this.#trails = new Trails(root);
    this.reader = new MountReader(root, view, this.files);
    this.writer = spec.writable ? new MountWriter(root, this.files, deterministic, this) : undefined;
  }

  /** A fork's changes stay its own, and it does not see those that its parent makes later. */
  fork(maxKeptBytes: number): ServedMount {
    const view = new PastView(this.root, this.view, maxKeptBytes);
    return new ServedMount({ ...this.spec, writable: false }, this.root, view, false);
  }

  /** Like a fork, but it also follows what this sandbox writes to the host. */
  checkpoint(maxKeptBytes: number): ServedMount {
    const trail = new Trail(new PastView(this.root, this.view, maxKeptBytes));
    this.#trails.all.add(trail);
    return new ServedMount({ ...this.spec, writable: false }, this.root, trail.view, false, trail);
  }

  release(trail: Trail): void {
    this.#trails.all.delete(trail);
    trail.view.close();
  }

  /** Must come before each change to the host, inside `changing`. The view of its `author` keeps nothing. */
  async beforeChange(path: ByteString, kept: Kept, author = this.view): Promise<void> {
    if (this.#trails.all.size > 0) await this.#trails.before(path, kept);
    if (this.root.pastViews.size > 0) await this.root.beforeChange(path, kept, author);
  }

  async changing<T>(work: () => Promise<T>): Promise<T> {
    let succeeded = false;
    try {
      const result = await work();
      succeeded = true;
      return result;
    } finally {
      await this.#trails.after(succeeded);
    }
  }

  /** A path in the mount, as a user knows it. */
  display(path: ByteString): string {
    return byteStringToText(joinPath(this.spec.mount, path));
  }

  close(): void {
    if (this.view instanceof PastView) this.view.close();
    for (const trail of this.#trails.all) this.release(trail);
  }
}

import { type ByteString, byteStringToText } from '../../base/bytes.ts';
import { joinPath } from '../../fs/mounted.ts';
import type { MountSpec } from '../../kernel/mounts/messages.ts';
import type { HostRoot, View } from './host-root.ts';
import { OpenFiles } from './open-files.ts';
import { PastView } from './past-view.ts';
import { MountReader } from './reader.ts';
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
  readonly #checkpoints = new Set<ServedMount>();

  constructor(
    readonly spec: MountSpec,
    readonly root: HostRoot,
    readonly view: View,
    deterministic: boolean,
  ) {
    this.reader = new MountReader(root, view, this.files);
    this.writer = spec.writable
      ? new MountWriter(root, this.files, deterministic, (path) => this.touched.add(path))
      : undefined;
  }

  /** A fork's changes stay its own, and it does not see those that its parent makes later. */
  fork(maxKeptBytes: number): ServedMount {
    const view = new PastView(this.root, this.view, maxKeptBytes);
    return new ServedMount({ ...this.spec, writable: false }, this.root, view, false);
  }

  checkpoint(maxKeptBytes: number): ServedMount {
    const past = this.fork(maxKeptBytes);
    this.#checkpoints.add(past);
    return past;
  }

  release(past: ServedMount): void {
    if (this.#checkpoints.delete(past)) (past.view as PastView).close();
  }

  /** A path in the mount, as a user knows it. */
  display(path: ByteString): string {
    return byteStringToText(joinPath(this.spec.mount, path));
  }

  close(): void {
    if (this.view instanceof PastView) this.view.close();
    for (const past of this.#checkpoints) this.release(past);
  }
}

import type { ByteString } from '../../base/bytes.ts';
import { type HostEntry, joinPath, nameOf } from '../../fs/mounted.ts';
import { stampOf } from '../../fs/versions.ts';
import { type HostRoot, isFolder, type View } from './host-root.ts';
import type { Kept, PastView } from './past-view.ts';

/** No version of the host's has this. */
const UNREADABLE = 'unreadable';

/** A folder's members answer for themselves, and its mode is all that is its own. */
export const versionOf = (entry: HostEntry | undefined): string =>
  !entry ? '' : isFolder(entry) ? `folder ${entry.mode}` : stampOf(entry);

/** What has exactly that spelling. */
export async function exactlyAt(view: View, path: ByteString): Promise<HostEntry | undefined> {
  const entry = await view.entryAt(path);
  return entry?.name === nameOf(path) ? entry : undefined;
}

/** What one sandbox has written to a host's folder since a checkpoint, and whether anybody else has too. */
export class Trail {
  /** Those that have not been undone. */
  readonly changed = new Set<ByteString>();
  /** The version that the sandbox last left at each path. */
  readonly left = new Map<ByteString, string>();
  /** Somebody else changed these before one of the sandbox's changes. */
  readonly #disturbed = new Set<ByteString>();
  /** The clock gives whole milliseconds, so this is just after the checkpoint. */
  readonly #began = Date.now() + 1;

  constructor(readonly view: PastView) {}

  /** Whether somebody else has changed a path that the sandbox has, and which now holds `present`. */
  isContested(path: ByteString, present: HostEntry | undefined): boolean {
    return this.changed.has(path) && (this.#disturbed.has(path) || this.left.get(path) !== versionOf(present));
  }

  /** Whether `version`, which the host has now, is that of the checkpoint or the sandbox's own. */
  async expects(path: ByteString, version: string): Promise<boolean> {
    if (this.left.has(path)) return this.left.get(path) === version;
    const past = await exactlyAt(this.view, path);
    if (versionOf(past) !== version) return false;
    if (!past || isFolder(past)) return true;
    // Only the host's own time tells of a change that came before the view first looked.
    const [folder, name] = await this.view.root.locate(path);
    const { ctime } = (await folder.stat(name)) ?? past;
    return ctime.sec * 1000 + ctime.nsec / 1e6 <= this.#began;
  }

  note(path: ByteString, version: string, wasExpected: boolean): void {
    this.changed.add(path);
    this.left.set(path, version);
    if (!wasExpected) this.#disturbed.add(path);
  }
}

interface Pending {
  readonly version: string;
  readonly surprised: readonly Trail[];
  /** A folder that is there afterwards may have brought members. */
  readonly isReplaced: boolean;
}

/** The trails of all of a sandbox's checkpoints on one mount. Both methods must be inside `exclusively`. */
export class Trails {
  readonly all = new Set<Trail>();
  readonly #pending = new Map<ByteString, Pending>();

  constructor(readonly root: HostRoot) {}

  async before(top: ByteString, kept: Kept): Promise<void> {
    const isReplaced = kept === 'everything';
    for await (const [path, version] of this.#versions(top, isReplaced)) {
      if (this.#pending.has(path)) continue;
      const surprised: Trail[] = [];
      for (const trail of this.all) if (!(await trail.expects(path, version).catch(() => false))) surprised.push(trail);
      this.#pending.set(path, { version, surprised, isReplaced: isReplaced && path === top });
    }
  }

  /** Ends the changes that `before` has announced. Those that failed count where they have left a mark. */
  async after(succeeded: boolean): Promise<void> {
    const pending = new Map(this.#pending);
    this.#pending.clear();
    const seen = new Set<ByteString>();
    for (const [top, { isReplaced }] of pending)
      for await (const [path, version] of seen.has(top) ? [] : this.#versions(top, isReplaced)) {
        const before = pending.get(path);
        seen.add(path);
        if (succeeded || (before && before.version !== version))
          for (const trail of this.all) trail.note(path, version, !before?.surprised.includes(trail));
      }
  }

  async *#versions(top: ByteString, withMembers: boolean): AsyncGenerator<[ByteString, string]> {
    const { root } = this;
    const paths = top === '' ? [] : [top];
    for (const path of paths) {
      try {
        const entry = await exactlyAt(root, path);
        if (withMembers && isFolder(entry))
          for (const name of (await root.namesIn(path))?.names ?? []) paths.push(joinPath(path, name));
        yield [path, versionOf(entry)];
      } catch {
        yield [path, UNREADABLE];
      }
      await root.pause();
    }
  }
}

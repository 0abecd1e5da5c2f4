import { type ByteString, byteStringToText } from '../../base/bytes.ts';
import { invalid } from '../../base/errors.ts';
import { pathOf } from '../../fs/locate.ts';
import type { Volume } from '../../fs/volume.ts';
import { conflictError } from '../mounts/apply.ts';
import { isFile } from '../mounts/host-root.ts';
import type { MountTable } from '../mounts/mount-table.ts';
import { GitPatch, isPatchable, nameInPatch, originalOf, type RunGit, type Side } from '../mounts/patch.ts';
import type { MountChange } from '../mounts/review.ts';
import { exactlyAt } from '../mounts/trail.ts';
import type { SandboxLink } from '../sandbox-link.ts';
import { type Change, Survey } from './survey.ts';
import { type Item, LazyFiles, Tree } from './tree.ts';

export const COULD_NOT_KEEP = 'the checkpoint could not keep, within the limit fsBytes, the old contents of';

/** A sandbox's files at one moment. */
export interface State {
  readonly files: Volume;
  readonly mounts: MountTable | undefined;
}

/** What a sandbox has changed since a checkpoint, in its mounts and outside them. */
export class Since {
  readonly #survey: Survey;

  constructor(link: SandboxLink, checkpoint: State, present: State) {
    const lazy = new LazyFiles(link);
    const [before, after] = [checkpoint, present].map(({ files, mounts }) => new Tree(files, mounts, lazy));
    this.#survey = new Survey(before, after, link.pool.platform.loop);
  }

  async changes(): Promise<MountChange[]> {
    const changes: MountChange[] = [];
    for (const change of await this.#survey.changes('/', false)) {
      const { path, before, after } = change;
      const kind = !after ? 'deleted' : before ? 'modified' : 'added';
      const conflict = after?.isConflict || (await this.#isContested(change));
      changes.push({ path: byteStringToText(path), kind, ...(conflict && { conflict }) });
    }
    return changes.sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  /** For `onChange`, whose listeners must hear something even if a file cannot be read. */
  paths(): Promise<string[]> {
    return this.#survey.changes('/', false).then(
      (changes) => changes.map(({ path }) => byteStringToText(path)).sort(),
      () => ['/'],
    );
  }

  /** Without `path`, names are relative to the only mount, or with none to `cwd`. */
  async diff(path: ByteString | undefined, cwd: ByteString, runGit: RunGit): Promise<string> {
    const { after } = this.#survey;
    const mounts = [...after.comparisons.values()].map(({ top }) => pathOf(after.volume, top));
    if (path === undefined && mounts.length > 1)
      throw invalid('diff needs the option path, since there are several mounts');
    const top = path ?? mounts[0] ?? cwd;
    const patch = new GitPatch(this.#survey.loop);
    for (const change of await this.#survey.changes(top, true)) {
      const name = nameInPatch(change.path, top);
      if (isPatchable(name)) patch.put(name, await this.#oldSide(change), await sideOf(after, change.after));
    }
    return patch.write(runGit);
  }

  async #oldSide(change: Change): Promise<Side | undefined> {
    const { before, after } = change;
    const path = byteStringToText(change.path);
    if (await this.#isContested(change)) throw conflictError([path]);
    if (before?.from !== undefined && before.comparison?.mount.trail?.view.hasLost(before.from))
      throw conflictError([path], COULD_NOT_KEEP);
    const { comparison, hostPath = '', isConflict, hostBytes } = after ?? {};
    if (!isConflict || !comparison || (before?.inode && before.from === undefined))
      return sideOf(this.#survey.before, before);
    // A patch against the host's new version would silently undo that.
    const base = comparison.top.bases?.get(hostPath);
    const original = originalOf(comparison.mount.root, hostPath, base);
    if (!original && (base?.stamp || hostBytes)) throw conflictError([path]);
    return original;
  }

  /** Whether somebody else has changed the same path of a writable mount. */
  async #isContested({ before, after }: Change): Promise<boolean> {
    const { comparison, hostPath } = after ?? before ?? {};
    if (!comparison || hostPath === undefined) return false;
    const [past, present] = [this.#survey.before, this.#survey.after].map(
      (tree) => tree.comparisons.get(comparison.top.ino)?.mount,
    );
    if (!present?.writer) return false;
    const { root } = present;
    const entry = await root.exclusively(() => exactlyAt(root, hostPath)).catch(comparison.naming(hostPath));
    return past?.trail?.isContested(hostPath, entry) === true;
  }
}

async function sideOf(tree: Tree, item: Item | undefined): Promise<Side | undefined> {
  return item && (isFile(item) || item.target) ? { mode: item.mode, bytes: await tree.bytesOf(item) } : undefined;
}

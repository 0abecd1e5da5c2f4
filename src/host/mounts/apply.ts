import type { ByteString } from '../../base/bytes.ts';
import { messageOf, SandboxError } from '../../base/errors.ts';
import { folded, folderOf, isWithin, joinPath } from '../../fs/mounted.ts';
import { stampOf } from '../../fs/versions.ts';
import type { Version } from '../../kernel/mounts/messages.ts';
import { codeOf, failure, temporaryName, withFile } from './backend.ts';
import type { Comparison, Difference, Shown } from './differences.ts';
import { type HostRoot, isFile, isFolder, type View } from './host-root.ts';
import { PastView } from './past-view.ts';
import { versionAt } from './reader.ts';
import { permissionsFor } from './writer.ts';

const MAX_PATHS_NAMED = 10;

export function conflictError(
  paths: readonly string[],
  reason = 'the host and the sandbox have both changed',
): SandboxError {
  const more = paths.length > MAX_PATHS_NAMED ? `, and ${paths.length - MAX_PATHS_NAMED} more` : '';
  return new SandboxError('CONFLICT', `${reason} ${paths.slice(0, MAX_PATHS_NAMED).join(', ')}${more}`);
}

/** Adds to an error what `abandon` could not tidy up. */
export const withLeftovers = (error: unknown, left: readonly string[]): unknown =>
  left.length === 0
    ? error
    : new SandboxError('WRITE_FAILED', [messageOf(error), ...left].join('; '), { cause: error });

/** The host's own file, with another mode or more at its end. */
const isInPlace = ({ path, ours, theirs }: Difference): boolean =>
  theirs !== undefined && ours?.from === path && isFile(ours);

/**
 * Writes an ordinary mount's differences to the host. New contents are first written under other names, so a full disk
 * changes nothing. Nothing is removed until all that is new has its name.
 */
export class Application {
  readonly #root: HostRoot;
  readonly #staged = new Map<ByteString, ByteString>();
  /** What stands in the way of something of another kind or spelling, and where it has been put. */
  readonly #aside = new Map<ByteString, ByteString>();
  readonly applied = new Map<ByteString, Version>();
  /** All that is new has its name, although removals may have failed. */
  isPlaced = false;

  constructor(
    readonly comparison: Pick<Comparison, 'mount' | 'contentsOf'>,
    readonly differences: readonly Difference[],
    /** The view that has no need to keep what is written over. */
    readonly author: View = comparison.mount.view,
  ) {
    this.#root = comparison.mount.root;
  }

  /** Changes nothing that shows. `abandon` must follow any failure, of this or of `commit`. */
  async prepare(): Promise<void> {
    const { differences } = this;
    const madeFolders = new Set<ByteString>();
    for (const difference of differences) {
      const { path, ours, theirs, twin } = difference;
      const inTheWay = twin ?? (ours && theirs && isFolder(ours) !== isFolder(theirs) ? path : undefined);
      if (inTheWay !== undefined) {
        await this.#attempt(inTheWay, () => this.#root.admitMove(inTheWay, inTheWay));
        this.#aside.set(inTheWay, joinPath(folderOf(inTheWay), temporaryName()));
      }
      if (ours && !theirs && !madeFolders.has(folderOf(path)))
        await this.#attempt(path, () => this.#root.admit(path, isFolder(ours)));
      if (isFolder(ours) && !isFolder(theirs)) madeFolders.add(path);
      if (!ours || isFolder(ours) || isInPlace(difference)) continue;
      let folder = folderOf(path);
      while (madeFolders.has(folder)) folder = folderOf(folder);
      this.#staged.set(path, joinPath(folder, temporaryName()));
      await this.#attempt(path, () => this.#write(this.#staged.get(path) as ByteString, ours));
    }
    await this.#checkSpellings();
    const changed = [];
    for (const { path, theirs } of differences) {
      const now = theirs && (await this.#root.entryAt(path, true));
      if (theirs && now && stampOf(now) !== stampOf(theirs)) changed.push(this.comparison.mount.display(path));
    }
    if (changed.length > 0) throw conflictError(changed);
  }

  commit(): Promise<void> {
    return this.comparison.mount.changing(() => this.#commit());
  }

  /** A file or link has its name, contents and mode. */
  protected async placed({ path }: Difference): Promise<void> {
    this.applied.set(path, { ...(await versionAt(this.#root, this.#root, path, 0)), bytes: undefined });
  }

  async #commit(): Promise<void> {
    const { differences, author } = this;
    const { mount } = this.comparison;
    const { view } = mount;
    for (const { path, ours } of differences)
      await mount.beforeChange(path, isFolder(ours) && !this.#aside.has(path) ? 'attributes' : 'everything', author);
    for (const aside of this.#aside.values()) await mount.beforeChange(aside, 'everything', author);
    for (const [path, aside] of this.#aside) await this.#attempt(path, () => this.#rename(path, aside));
    // What is new comes first, so that a changed file never refers to one that is missing, as git's refs do to objects.
    const kept = differences.filter(({ ours }) => ours);
    const isNew = ({ ours, theirs }: Difference): boolean => !theirs || isFolder(ours) !== isFolder(theirs);
    for (const difference of [...kept.filter(isNew), ...kept.filter((other) => !isNew(other))])
      await this.#attempt(difference.path, () => this.#place(difference));
    this.isPlaced = true;
    if (view instanceof PastView) for (const { path } of kept) view.catchUp(path);
    // One refusal must not leave the rest undone: a folder would stay open, or an old one under a temporary name.
    const failures: unknown[] = [];
    for (const difference of differences.toReversed())
      await this.#attempt(difference.path, () => this.#finish(difference)).catch((error) => failures.push(error));
    if (failures.length > 0) throw failures[0];
    if (view instanceof PastView) for (const { path } of differences) view.catchUp(path);
  }

  /** Tidies up, and says what is left on the host under a temporary name. No later `apply` knows of that. */
  async abandon(): Promise<string[]> {
    const root = this.#root;
    const { mount } = this.comparison;
    const left: string[] = [];
    const tidy = async (temporary: ByteString, what: string, undo: () => Promise<void>): Promise<void> => {
      await undo().catch(() => {});
      if (await root.examine(temporary).catch(() => true)) left.push(`${what} is left as ${mount.display(temporary)}`);
    };
    for (const [path, aside] of this.#aside)
      await tidy(aside, `the host's former ${mount.display(path)}`, async () => {
        if (this.isPlaced || (await root.examine(path))) return;
        await mount.changing(async () => {
          for (const end of [path, aside]) await mount.beforeChange(end, 'everything', this.author);
          await this.#rename(aside, path);
        });
      });
    for (const [path, staged] of this.#staged)
      await tidy(staged, `a copy of ${mount.display(path)}`, async () => {
        const [folder, name] = await root.locate(staged);
        await folder.remove(name, false);
      });
    return left;
  }

  /** Two names that the disk takes for one would write over each other. */
  async #checkSpellings(): Promise<void> {
    const { mount } = this.comparison;
    const removed = new Set(this.differences.flatMap(({ path, ours }) => (ours ? [] : [path])));
    const first = new Map<string, ByteString>();
    for (const { path, ours, theirs, twin } of this.differences) {
      const other = twin !== undefined && !removed.has(twin) ? twin : first.get(folded(path));
      if (ours && !theirs) first.set(folded(path), path);
      if (!ours || theirs || other === undefined || (other !== twin && !(await this.#takesForOne(path, other))))
        continue;
      throw new SandboxError(
        'CONFLICT',
        `the host's disk takes ${mount.display(path)} and ${mount.display(other)} for one name`,
      );
    }
  }

  async #takesForOne(path: ByteString, other: ByteString): Promise<boolean> {
    const prefix = temporaryName();
    const [made, tried] = [path, other].map((whole) => prefix + whole.replaceAll('/', '-').slice(-200));
    const top = await this.#root.enter('');
    await (await top.create(made, 'write', 0o600)).close();
    return top
      .stat(tried)
      .then(Boolean)
      .finally(() => top.remove(made, false));
  }

  async #write(path: ByteString, ours: Shown): Promise<void> {
    const [folder, name] = await this.#root.locate(path);
    if (!isFile(ours)) return folder.symlink(name, ours.target);
    await withFile(folder.create(name, 'write', 0o600), async (file) => {
      let offset = 0;
      for await (const bytes of this.comparison.contentsOf(ours)) {
        await file.write(offset, bytes);
        offset += bytes.length;
      }
    });
    await folder.chmod(name, permissionsFor(ours.mode, undefined));
  }

  async #place(difference: Difference): Promise<void> {
    const { path, theirs } = difference;
    const ours = difference.ours as Shown;
    const root = this.#root;
    const [folder, name] = await root.locate(path);
    const staged = this.#staged.get(path);
    if (staged !== undefined) {
      await this.#rename(staged, path);
      this.#staged.delete(path);
    } else if (isFolder(ours)) {
      if (!isFolder(await folder.stat(name))) await folder.mkdir(name, (ours.mode & 0o777) | 0o700);
      root.leaveFolders();
      return;
    } else {
      if (ours.size > ours.hostBytes)
        await withFile(folder.open(name, 'append'), async (file) => {
          for await (const bytes of this.comparison.contentsOf(ours, ours.hostBytes))
            await file.write(undefined, bytes);
        });
      if (ours.mode !== theirs?.mode) await folder.chmod(name, permissionsFor(ours.mode, theirs));
    }
    const entry = await folder.stat(name);
    if (entry) root.remembered.set(path, entry, { mode: isFile(entry) ? ours.mode & ~0o7000 : entry.mode });
    await this.placed(difference);
  }

  /** Members come before their folders, which may be about to close. */
  async #finish({ path, ours, theirs }: Difference): Promise<void> {
    const root = this.#root;
    if (theirs && (!ours || this.#aside.has(path))) {
      const [from, to] = [...this.#aside].find(([top]) => isWithin(path, top)) ?? [path, path];
      const [folder, name] = await root.locate(to + path.slice(from.length));
      // A folder stays if there is something in it that the sandbox cannot see.
      await folder.remove(name, isFolder(theirs)).catch((error) => {
        if (codeOf(error) !== 'ENOENT' && (codeOf(error) !== 'ENOTEMPTY' || from !== to)) throw error;
      });
    }
    if (!ours || !isFolder(ours)) return;
    const [folder, name] = await root.locate(path);
    const present = await folder.stat(name);
    const permissions = permissionsFor(ours.mode | (theirs ? 0 : (present?.mode ?? 0) & 0o2000), present);
    if (!present) throw failure('ENOENT', 'the host has removed it meanwhile');
    if ((present.mode & 0o7777) !== permissions) await folder.chmod(name, permissions);
  }

  async #rename(from: ByteString, to: ByteString): Promise<void> {
    const root = this.#root;
    const [[left, name], [entered, toName]] = [await root.locate(from), await root.locate(to)];
    await left.rename(name, entered, toName);
    root.leaveFolders();
    root.spellings.forget();
  }

  async #attempt(path: ByteString, work: () => Promise<unknown>): Promise<void> {
    await work().catch((cause) => {
      throw new SandboxError(
        'WRITE_FAILED',
        `cannot write ${this.comparison.mount.display(path)}: ${messageOf(cause)}`,
        { cause },
      );
    });
    await this.#root.pause();
  }
}
